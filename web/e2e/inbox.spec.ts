import type { Page } from "@playwright/test";
import type { Screen } from "../src/api/types";
import { CONFIG, checklist, Deck, expect, test, todoOf, workList } from "./harness/fixtures";
import type { Sandbox } from "./harness/sandbox";

async function startAgents(sandbox: Sandbox, ...items: string[]) {
  sandbox.installStandInAgent();
  await sandbox.start({ [todoOf("work")]: checklist(...items) });
}

const screen = (sandbox: Sandbox, index = 0) =>
  expect.poll(
    async () => (await sandbox.request<Screen>("GET", `/api/terminals/work-todo-${index}/screen`)).text,
  );

const cardWith = (page: Page, text: string) => page.getByRole("article").filter({ hasText: text });
const allowOf = (page: Page, text: string) => cardWith(page, text).getByRole("button", { name: "Allow" });

test("each request has a card, whose answer reaches that request alone", async ({ sandbox, deck, page }) => {
  await startAgents(sandbox, "Tidy up");
  await deck.open("/inbox");
  await expect(page.getByText("Nothing needs you")).toBeVisible();
  await sandbox.solve("work", 0);
  await expect(page).toHaveTitle(/^\(2\) Needs you/);

  await allowOf(page, "Bash touch harmless.txt").click();
  await screen(sandbox).toContain("touch harmless.txt: allow.");
  await screen(sandbox).not.toContain("victim.txt:");
  await cardWith(page, "rm victim.txt").getByRole("textbox", { name: "Reason to deny" }).fill("I need it");
  await page.keyboard.press("Enter");
  await screen(sandbox).toContain("rm victim.txt: deny. The user denied this: I need it");
  await cardWith(page, "rm -r src").getByRole("button", { name: "Deny" }).click();
  await screen(sandbox).toContain("rm -r src: deny.");
  await expect(page).toHaveTitle(/^Needs you/);
});

test("a late click in a second tab is refused, and allows nothing else", async ({ sandbox, deck, page }) => {
  await startAgents(sandbox, "Tidy up");
  await sandbox.solve("work", 0);
  await deck.open("/inbox");
  const late = await page.context().newPage();
  const lateDeck = new Deck(late, sandbox);
  await lateDeck.open("/inbox");
  const release = await lateDeck.hold("**/requests/*");
  await allowOf(late, "harmless.txt").click();

  for (const text of ["harmless.txt", "victim.txt"]) await allowOf(page, text).click();
  await expect(cardWith(late, "rm -r src")).toBeVisible();
  release();
  await expect(late.getByText("That request is no longer open.")).toBeVisible();
  await expect(cardWith(late, "rm -r src")).toBeVisible();
  await screen(sandbox).not.toContain("rm -r src:");
});

test("new cards go below old ones, and none slides under the pointer", async ({ sandbox, deck, page }) => {
  await startAgents(sandbox, "Write the label", "Tidy up");
  await deck.open("/inbox");
  await sandbox.solve("work", 0);
  await expect(deck.card("Ready for review")).toBeVisible();
  await sandbox.solve("work", 1);
  const cards = page.getByRole("article");
  await expect(cards).toContainText(["Write the label", "Tidy up", "Tidy up"]);

  const allow = page.getByRole("button", { name: "Allow" });
  const [upper, lower] = [await allow.first().boundingBox(), await allow.last().boundingBox()];
  await allow.first().click();
  await expect(page.getByText("Allowed", { exact: true })).toBeVisible();
  expect(await allow.boundingBox()).toEqual(lower);
  await allow.click();
  await expect(cardWith(page, "rm -r src")).toBeVisible();
  expect((await allow.boundingBox())?.y).toBeGreaterThan(lower?.y ?? Infinity);

  await page.mouse.move(0, 0);
  await expect.poll(() => allow.boundingBox()).toEqual(upper);
});

test("a question is answered in the card's terminal", async ({ sandbox, deck, page }) => {
  await startAgents(sandbox, "Choose units");
  await sandbox.solve("work", 0);
  await deck.open("/inbox");
  await cardWith(page, "centimetres or inches?").getByRole("button", { name: "Answer in terminal" }).click();
  await expect(deck.screen).toContainText("(c/i)");
  await page.keyboard.press("c");
  await screen(sandbox).toContain("You chose c.");
  await expect(page).toHaveTitle(/^Needs you/);

  await deck.go("Board");
  await expect(deck.row("Choose units")).toContainText(/Make the change.*claude-code.*\ds.*Working/);
});

test("a command that is cut short can be allowed only in its terminal", async ({ sandbox, deck, page }) => {
  await startAgents(sandbox, "Deploy everywhere");
  await sandbox.solve("work", 0);
  await deck.open("/inbox");
  await expect(deck.card("Asks for permission").getByRole("button")).toHaveText(["Answer in terminal"]);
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
  await expect(page.getByText(/^git branch rescue.* refs\/octodeck\/saved\//)).toBeVisible();

  sandbox.write(".git/mended", "");
  await deck.button("Resume").click();
  await deck.submit("Resume");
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
