import { checklist, expect, test, todoOf, workList } from "./harness/fixtures";
import { Sandbox } from "./harness/sandbox";

const withSecond = test.extend<{ second: Sandbox }>({
  second: async ({ sandbox }, provide) => {
    sandbox.installStandInAgent();
    await sandbox.start(workList(checklist("Only in the first")));
    const second = new Sandbox(sandbox);
    await second.start({ [todoOf("work")]: checklist("Tidy up", "Make it `$ touch made`") });
    await provide(second);
    second.stop();
  },
});

withSecond("the first project's inbox answers and accepts in the second", async ({ second, deck, page }) => {
  await deck.open("/inbox");
  await second.solve("work", 0);
  const card = page.getByRole("article").filter({ hasText: "touch harmless.txt" });
  await expect(card).toContainText("atlas");
  await expect(page).toHaveTitle(/^\(2\) Needs you/);
  await card.getByRole("button", { name: "Allow" }).click();
  const screen = () => second.request<{ text: string }>("GET", "/api/terminals/work-todo-0/screen");
  await expect.poll(async () => (await screen()).text).toContain("touch harmless.txt: allow.");
  expect((await screen()).text).not.toContain("victim.txt:");

  const { runId } = await second.solve("work", 1, { agentProvider: "shell" });
  await page
    .getByRole("article", { name: /Make it/ })
    .getByRole("button", { name: "Accept" })
    .click();
  await second.runIn("accepted", runId);
  expect(second.has("made")).toBe(true);
});

withSecond("the switcher counts, starts a stopped project and shows it", async ({ second, deck, page }) => {
  await second.solve("work", 0);
  await deck.open();
  await page.keyboard.press("o");
  const entry = deck.dialog.getByRole("listitem", { name: "atlas" });
  await expect(entry).toContainText(/2 need you.*0\/2 done/);
  await second.crash();
  await expect(entry).toContainText("Stopped");
  await entry.getByRole("button", { name: "Start" }).click();
  await entry.getByRole("link", { name: "atlas" }).click();
  await expect(page.getByText("Tidy up").first()).toBeVisible();
  await expect(page.getByText("Only in the first")).toBeHidden();
  await deck.go("Terminals");
  await page
    .getByRole("link", { name: /Tidy up/ })
    .first()
    .click();
  await page.reload();
  await expect(deck.screen).toContainText("harmless.txt");
});
