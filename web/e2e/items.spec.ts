// What a person typed, deleted or pointed at on the board is not lost, and is not mistaken for another thing.
import type { Page } from "@playwright/test";
import { checklist, contextOf, expect, test, todoOf, workList } from "./harness/fixtures";

const TODO = todoOf("work");
const ABC = checklist("Alpha", "Beta", "Gamma");

async function press(page: Page, ...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key);
}

test("a draft that was left never overwrites a hand edit unasked", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(checklist("Fix the form", "Beta")));
  await deck.open();
  const editor = page.getByRole("textbox", { name: "Item text" });
  await page.getByText("Fix the form").dblclick();
  await page.keyboard.insertText(" now");
  await page.getByText("Beta").dblclick();
  await expect(editor).toHaveValue("Beta");
  sandbox.write(TODO, checklist("Fix the form by hand", "Beta"));

  await deck.row("by hand").getByRole("button", { name: "unsaved edit" }).click();
  await expect(editor).toHaveValue("Fix the form now");
  await expect(editor).toBeFocused();
  await press(page, "Enter", "!");
  await expect(page.getByText("changed to say “Fix the form by hand”")).toBeVisible();
  await deck.button("Overwrite with mine").click();
  await expect.poll(() => sandbox.read(TODO)).toBe(checklist("Fix the form now!", "Beta"));
});

test("Backspace deletes nothing, and one undo brings back a run of deletes", async ({
  sandbox,
  deck,
  page,
}) => {
  const list = "- [ ] Alpha\n- [ ] Beta\n- [ ] Gamma\n  - [ ] Inner\n    - [ ] Innermost\n";
  await sandbox.start(workList(list));
  await deck.open();
  await page.getByText("Gamma").dblclick();
  await press(page, "Enter");
  await expect(deck.row("Gamma")).toBeFocused();
  await press(page, "Backspace", "Backspace", "Backspace", "Delete");
  await expect(page.getByText("Deleted “Gamma” with its 2 sub-items")).toBeVisible();
  await expect(deck.row("Beta")).toBeFocused();
  await press(page, "Control+Backspace");
  await expect(page.getByText("Deleted “Beta”, and 3 items before it")).toBeVisible();
  await deck.button("Undo all").click();
  await expect.poll(() => sandbox.read(TODO)).toBe(list);
});

test("undo outlives a reload, passes a failure and stays on its page", async ({ sandbox, deck, page }) => {
  await sandbox.start({
    ...workList(ABC),
    [todoOf("other")]: checklist("Far"),
    [todoOf("lost")]: checklist("Lost"),
  });
  await deck.open();
  for (const text of ["Beta", "Lost", "Far"]) {
    await deck.choose(deck.row(text).getByRole("button", { name: "Item actions" }), "Delete");
    await expect(page.getByText(`Deleted “${text}”`)).toBeVisible();
  }
  await deck.open("/tentacles/work");
  await page.reload();
  await expect(deck.row("Alpha")).toBeVisible();
  await press(page, "Control+z");
  await expect(deck.row("Beta")).toBeFocused();
  expect([sandbox.read(TODO), sandbox.read(todoOf("other"))]).toEqual([ABC, ""]);

  sandbox.write(todoOf("other"), "\0");
  await deck.go("Board");
  await expect(deck.card("other")).toContainText("iconv -f");
  await press(page, "u");
  await expect(page.getByText("The item was: Far")).toBeVisible();
  await press(page, "u");
  await expect(deck.row("Lost")).toBeFocused();
});

test("an editor that comes back into view leaves the keys to Search", async ({ sandbox, deck, page }) => {
  const many = Array.from({ length: 200 }, (_, index) => `Task ${index}.`);
  await sandbox.start(workList(checklist("Alpha", ...many)));
  await deck.open();
  const editor = page.getByRole("textbox", { name: "Item text" });
  await page.getByText("Alpha").dblclick();
  await page.getByText("Task 3.").click();
  await page.locator(".scroller").evaluate((scroller) => scroller.scrollTo(0, 5000));
  await expect(editor).toHaveCount(0);
  await press(page, "/", "7");
  await page.getByRole("searchbox").pressSequentially("7.");
  await expect(editor).toHaveValue("Alpha");
  await expect(page.getByRole("searchbox")).toBeFocused();
});

test("the cursor holds through Tab, a filter, a search and the palette", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(`${ABC}  At the Café\n`));
  await deck.open("/?show=open");
  const box = (text: string) => deck.row(text).getByRole("checkbox");
  await box("Alpha").focus();
  await press(page, "Tab", "Tab", "Tab");
  await expect(box("Beta")).toBeFocused();
  await press(page, "k", "Space");
  await expect(box("Alpha")).toBeChecked();
  await press(page, "j");
  await expect(deck.row("Beta")).toBeFocused();

  await press(page, "Control+k", "Escape");
  await expect(deck.row("Beta")).toBeFocused();
  await press(page, "x");
  await expect(box("Beta")).toBeChecked();
  await press(page, "Control+k");
  await page.keyboard.insertText("cafe");
  await press(page, "Enter");
  await expect(deck.row("Gamma")).toBeFocused();
  await press(page, "x");
  await expect(box("Gamma")).toBeChecked();

  await press(page, "/", "b", "Enter");
  await expect(deck.row("Beta")).toBeFocused();
  await press(page, "a");
  await expect(page.getByRole("textbox", { name: "Add an item" })).toBeFocused();
  await page.keyboard.insertText(`${"- [ ] First\n".repeat(40)}- [x] Last`);
  await press(page, "Enter");
  await expect(box("Last")).toBeChecked();
  await expect(page.getByRole("textbox", { name: "Add an item" })).toBeInViewport();
});

test("a box is big enough for a finger", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(ABC));
  await page.setViewportSize({ width: 390, height: 800 });
  await deck.open();
  const box = deck.row("Beta").getByRole("checkbox");
  const { x = 0, y = 0, width = 0 } = (await box.boundingBox()) ?? {};
  expect(width).toBeGreaterThanOrEqual(24);
  await page.mouse.click(x - 5, y - 4);
  await expect(box).toBeChecked();
});

test("a file that stops being text says how to convert it", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(ABC));
  await deck.open("/tentacles/work/files");
  await expect(page.getByText("Things to do.")).toBeVisible();
  sandbox.write(contextOf("work"), "# Work\n\0");
  await expect(page.getByRole("alert")).toContainText(/line 2 .*iconv -f/);
  await page.getByRole("link", { name: "Items" }).click();
  await expect(page.getByRole("alert")).toContainText(/CONTEXT.md: line 2 .*iconv -f/);
});
