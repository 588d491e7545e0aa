import type { Screen } from "../src/api/types";
import { CONFIG, checklist, expect, test, todoOf, workList } from "./harness/fixtures";

test("permission requests and questions are answered in place", async ({ sandbox, deck, page }) => {
  sandbox.installStandInAgent();
  await sandbox.start({ [todoOf("work")]: checklist("Deploy one", "Deploy two", "Choose units") });
  await deck.open("/inbox");
  await expect(page.getByText("Nothing needs you")).toBeVisible();
  for (const index of [0, 1, 2]) await sandbox.solve("work", index);
  await expect(page).toHaveTitle(/^\(3\) Needs you/);
  const need = (name: string) => page.getByRole("article", { name });
  const screen = (index: number) =>
    expect.poll(
      async () => (await sandbox.request<Screen>("GET", `/api/terminals/work-todo-${index}/screen`)).text,
    );

  await expect(need("Deploy one")).toContainText("Bash npm run deploy -- --stage preview");
  await need("Deploy one").getByRole("button", { name: "Allow" }).click();
  await screen(0).toContain("It was allowed.");
  await expect(need("Deploy one")).toBeHidden();
  await need("Deploy two").getByRole("button", { name: "Deny" }).click();
  await screen(1).toContain("It was denied.");

  await expect(need("Choose units")).toContainText("centimetres or inches?");
  await need("Choose units").getByRole("button", { name: "Answer" }).click();
  await expect(deck.screen).toContainText("(c/i)");
  await page.keyboard.press("c");
  await screen(2).toContain("You chose c.");
  await expect(page).toHaveTitle(/^Needs you/);

  await deck.go("Board");
  await expect(deck.row("Choose units")).toContainText(/Make the change.*claude-code.*\ds.*Working/);
});

test("a command that is cut short can be allowed only in its terminal", async ({ sandbox, deck, page }) => {
  sandbox.installStandInAgent();
  await sandbox.start({ [todoOf("work")]: checklist("Deploy everywhere") });
  await sandbox.solve("work", 0);
  await deck.open("/inbox");
  await expect(deck.card("Asks for permission").getByRole("button")).toHaveText(["Answer"]);
  await expect(page.getByRole("article")).toContainText("…");
});

test("a blocked agent gets a message, and its terminal shows plan, usage and delivery", async ({
  sandbox,
  deck,
  page,
}) => {
  sandbox.installStandInAgent();
  await sandbox.start({ [todoOf("work")]: checklist("Import the survey") });
  await sandbox.solve("work", 0);
  await deck.open("/inbox");
  await expect(deck.card("Blocked or stalled")).toContainText("needs a password");
  await page.getByRole("textbox", { name: "Message to work-todo-0" }).fill("Use the public copy.");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Nothing needs you")).toBeVisible();

  await deck.open("/terminals/work-todo-0");
  await expect(deck.screen).toContainText("Use the public copy.");
  await expect(deck.card("Plan").getByRole("listitem")).toHaveText([
    "Read the context",
    "Make the change",
    "Run the tests",
  ]);
  await expect(deck.card("Usage")).toContainText("Input tokens18K");
  await page.getByRole("textbox", { name: "Message to work-todo-0" }).fill("You are busy now.");
  await deck.button("Send").click();
  await expect(deck.card("Messages").getByRole("listitem")).toHaveText([
    /busy now.*Not delivered yet/,
    /public copy.*Delivered/,
  ]);
});

test("failed and detached runs are resumed, accepted and discarded in place", async ({
  sandbox,
  deck,
  page,
}) => {
  const flaky = `Flaky \`$ test -e ${sandbox.root}/.git/mended && touch made\``;
  await sandbox.start({
    ...workList(checklist(flaky, "Doomed `$ touch kept`")),
    [CONFIG]: 'agent = "shell"\nmax_attempts = 1',
  });
  for (const index of [0, 1]) await sandbox.solve("work", index);
  await deck.open("/inbox");
  await expect(deck.card("Failed")).toContainText(/Flaky.*ended with/);
  await expect(deck.card("Ready for review")).toContainText("Doomed");

  sandbox.write(todoOf("work"), checklist(flaky));
  await deck.card("Its item is gone").getByRole("button", { name: "Discard" }).click();
  await deck.submit("Discard");
  await expect(page.getByText(/saved as refs\/octodeck\/saved\//)).toBeVisible();

  sandbox.write(".git/mended", "");
  await deck.button("Resume").click();
  await deck.card("Ready for review").getByRole("button", { name: "Accept" }).click();
  await expect.poll(() => sandbox.read(todoOf("work"))).toBe(`- [x] ${flaky}\n`);
});

test("the desktop hears of a new need once notifications are on", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(checklist("Quick `$ touch made`")));
  // A headless browser has no desktop, and its page always has the focus.
  const shown: string[] = [];
  await page.exposeFunction("recordNotification", (text: string) => shown.push(text));
  await page.addInitScript(`
    document.hasFocus = () => false;
    window.Notification = class {
      static permission = "granted";
      static requestPermission = async () => "granted";
      constructor(title, { body }) { recordNotification(title + ": " + body); }
    };`);
  await deck.open("/inbox");
  await deck.button("Notifications off").click();
  await expect(deck.button("Notifications on")).toBeVisible();
  await sandbox.solve("work", 0);
  await expect.poll(() => shown).toEqual(["Ready for review: Quick"]);
});
