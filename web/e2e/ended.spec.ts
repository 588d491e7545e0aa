// Terminals whose program has ended, or never started.
import { CONFIG, checklist, customAgent, expect, test, todoOf, workList } from "./harness/fixtures";

test("a terminal that cannot start says why, and starts once it can", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(checklist("Wait `$ cat`"), "max_terminals = 1"));
  const { runId } = await sandbox.solve("work", 0);
  await deck.open();
  await page.keyboard.press("t");
  await deck.submit("Start terminal");
  await expect(page.locator(".screen")).toContainText(/It has not started.*max_terminals/);
  await sandbox.request("POST", `/api/runs/${runId}/discard`);
  await expect(page.locator(".screen")).toHaveAttribute("data-state", "live");
  await expect(page.getByText("It has not started")).toBeHidden();
});

test("a program that asked and exited is answered from its card", async ({ sandbox, deck, page }) => {
  const script = `case $1 in *"Use inches"*) touch inches ;; *) octodeck report blocked "Which unit?" ;; esac`;
  await sandbox.start(customAgent(checklist("Measure"), script));
  await sandbox.solve("work", 0);
  await deck.open("/inbox");
  await expect(page.getByRole("article")).toContainText(/Which unit.*The worker has ended/);
  await page.getByRole("textbox", { name: /^Message to/ }).fill("Use inches");
  await page.keyboard.press("Enter");
  await deck.button("Review").click();
  await expect(deck.card("inches")).toBeVisible();
});

test("a message that waits is shown, and Clear ended keeps the worker that needs it", async ({
  sandbox,
  deck,
  page,
}) => {
  sandbox.installStandInAgent();
  await sandbox.start({ [CONFIG]: "", [todoOf("work")]: checklist("Think for long") });
  await sandbox.solve("work", 0);
  await deck.open("/terminals/work-todo-0");
  await expect(deck.screen).toContainText("Read the context");
  await page.getByRole("textbox", { name: /^Message to/ }).fill("Hurry up.");
  await page.keyboard.press("Enter");
  await expect(page.getByText("1 message not delivered yet")).toBeVisible();

  await deck.choose(deck.button("Terminal actions"), "Kill");
  await deck.go("Needs you");
  await expect(page.getByRole("article")).toContainText("1 message not delivered yet. The worker has ended.");
  await deck.go("Terminals");
  await deck.button("Clear ended").click();
  await deck.submit("Clear");
  await expect(page.getByText("Kept work-todo-0")).toBeVisible();
  await expect(page.getByRole("article", { name: "work-todo-0" })).toBeVisible();
});
