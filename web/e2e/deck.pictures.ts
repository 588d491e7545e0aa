// Run by scripts/screenshot.
import { LOOKS, startBusyProject, tour, visit, wear } from "./harness/busy-project";
import { expect, test } from "./harness/fixtures";

test.describe(() => {
  test.use({ viewport: { width: 1200, height: 680 }, deviceScaleFactor: 2 });

  test("the README's picture", async ({ sandbox, deck, page }) => {
    await sandbox.startDemo();
    await sandbox.request("POST", "/api/deck/tentacles/guide/swarm");
    const { runId } = await sandbox.solve("cleanup", 0);
    await deck.open();
    await expect(page.getByText("In review", { exact: true })).toHaveCount(5);
    for (const id of [runId, "guide-swarm-1"]) await sandbox.request("POST", `/api/runs/${id}/accept`);
    await expect(page.getByRole("checkbox", { checked: true })).toHaveCount(3);
    await page.screenshot({ path: "../docs/deck.png" });
  });
});

test("every view", async ({ sandbox, deck, page }) => {
  const stops = tour(await startBusyProject(sandbox, deck));
  for (const stop of stops) {
    await visit(deck, stop);
    for (const [name, look] of Object.entries(LOOKS)) {
      await wear(deck, look);
      await page.screenshot({ path: `../target/deck-pictures/${stop.name}-${name}.png` });
    }
    await wear(deck, LOOKS.light);
  }
});
