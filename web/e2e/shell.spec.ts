import AxeBuilder from "@axe-core/playwright";
import { LOOKS, startBusyProject, tour, visit, wear } from "./harness/busy-project";
import { checklist, expect, test, workList } from "./harness/fixtures";

test("without the token the page says how to get it, and keeps it out of the address", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.start(workList(checklist("Secret plan")));
  await page.goto(`${sandbox.url}/tentacles/work`);
  await expect(page.getByText("octodeck token")).toBeVisible();
  await page.getByLabel("Token or link").fill("wröng 🐙");
  await deck.button("Open the deck").click();
  await expect(page.getByRole("alert")).toContainText("not this project's token");
  await page.getByLabel("Token or link").fill(sandbox.token);
  await deck.button("Open the deck").click();
  await expect(deck.row("Secret plan")).toBeVisible();

  await deck.open("/inbox");
  await expect(page).toHaveURL(`${sandbox.url}/inbox`);
  for (const [path, says] of [
    ["/nowhere", "There is no such page"],
    ["/tentacles/nowhere", "There is no such tentacle"],
    ["/terminals/nowhere", "There is no terminal nowhere"],
    ["/review/nowhere", /no run/i],
  ] as const) {
    await page.goto(sandbox.url + path);
    await expect(page.getByRole("heading", { name: says })).toBeVisible();
  }
});

test("the board needs under 150 kB of script, and is served with a strict policy", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.start(workList(checklist("One")));
  await deck.open();
  await expect(deck.row("One")).toBeVisible();
  const sizes = await page.evaluate(() =>
    (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
      .filter(({ name }) => name.endsWith(".js"))
      .map(({ encodedBodySize }) => encodedBodySize),
  );
  const total = sizes.reduce((sum, size) => sum + size, 0);
  expect(total).toBeGreaterThan(50_000);
  expect(total).toBeLessThan(150_000);

  const policy = (await fetch(`${sandbox.url}/review/any`)).headers.get("Content-Security-Policy");
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect((await fetch(`${sandbox.url}/assets/missing.js`)).status).toBe(404);
  expect((await fetch(sandbox.url, { method: "POST" })).status).toBe(405);
});

test("the theme follows the system until one is chosen", async ({ sandbox, deck, page }) => {
  await sandbox.start({});
  await page.emulateMedia({ colorScheme: "dark" });
  await deck.open();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(12, 13, 17)");
  await deck.button(/^Theme: system/).click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(243, 243, 246)");
});

test("every view fits its window and has no serious axe finding, light, dark and narrow", async ({
  sandbox,
  deck,
  page,
}) => {
  test.slow();
  const findings: string[] = [];
  for (const stop of tour(await startBusyProject(sandbox, deck))) {
    await visit(deck, stop);
    for (const [name, look] of Object.entries(LOOKS)) {
      await wear(deck, look);
      // A terminal's colours are its program's.
      const { violations } = await new AxeBuilder({ page }).exclude(".xterm-rows").setLegacyMode().analyze();
      for (const { id, impact, nodes } of violations) {
        if (impact === "serious" || impact === "critical")
          findings.push(`${stop.name}, ${name}: ${id} at ${nodes[0]?.html}`);
      }
      const tooWide = await page
        .locator("html, main, dialog, .scroller, .page-header")
        .evaluateAll((parts) =>
          parts.filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.className),
        );
      if (tooWide.length) findings.push(`${stop.name}, ${name}: too wide: ${tooWide}`);
    }
    await wear(deck, LOOKS.light);
  }
  expect(findings).toEqual([]);
});
