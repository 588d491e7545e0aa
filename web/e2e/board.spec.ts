import { checklist, contextOf, expect, test, todoOf, workList } from "./harness/fixtures";

const TODO = todoOf("work");
const ABC = checklist("Alpha", "Beta", "Gamma");

test("items keep their sections, nesting, notes and markdown, and warnings name their line", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.start(
    workList(
      "## Now\n- [ ] **Bold** move\n  A note.\n  Two.\n  Three.\n  Four.\n  - [x] Inner\n## Later\n- [?] Odd\n- [ ] Last\n",
    ),
  );
  await deck.open();
  await expect(deck.card("Work").getByRole("heading", { level: 3 })).toHaveText(["Now", "Later"]);
  await expect(deck.row("move").locator("strong")).toHaveText("Bold");
  await deck.button("2 more lines").click();
  await expect(deck.row("move")).toContainText("A note. Two. Three. Four.");
  const left = async (text: string) => (await deck.row(text).getByRole("checkbox").boundingBox())?.x ?? 0;
  expect(await left("Inner")).toBeGreaterThan(await left("move"));

  await page.getByRole("link", { name: "Line 9" }).click();
  const editor = page.getByRole("textbox", { name: "Text of todo.md" });
  await expect(editor).toBeFocused();
  await page.keyboard.insertText("- [ ] Mended");
  await page.keyboard.press("Control+s");
  await expect.poll(() => sandbox.read(TODO)).toContain("## Later\n- [ ] Mended\n- [ ] Last\n");
});

test("add, tick, edit, drag, delete and undo reach the file", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(ABC));
  await deck.open();
  const file = expect.poll(() => sandbox.read(TODO));

  await page.getByRole("textbox", { name: "Add an item to Work" }).fill("Delta\nwith a note");
  await page.keyboard.press("Enter");
  await expect(deck.row("Delta")).toContainText("with a note");
  await deck.row("Beta").getByRole("checkbox").click();
  await expect(deck.row("Beta").getByRole("checkbox")).toBeChecked();
  await deck.row("Gamma").getByText("Gamma").dblclick();
  await page.getByRole("textbox", { name: "Item text" }).fill("Gamma ray");
  await deck.button("Save").click();
  await file.toBe("- [ ] Alpha\n- [x] Beta\n- [ ] Gamma ray\n- [ ] Delta\n  with a note\n");

  await deck
    .row("Delta")
    .locator(".grip")
    .dragTo(deck.row("Alpha"), { targetPosition: { x: 200, y: 4 } });
  const dragged = "- [ ] Delta\n  with a note\n- [ ] Alpha\n- [x] Beta\n- [ ] Gamma ray\n";
  await file.toBe(dragged);
  await expect(page.locator(".row-item").first()).toContainText("Delta");

  await deck.choose(deck.row("Delta").getByRole("button", { name: "Item actions" }), "Delete");
  await file.toBe("- [ ] Alpha\n- [x] Beta\n- [ ] Gamma ray\n");
  await deck.button("Undo").click();
  await file.toBe(dragged);
});

test("an item that is refused comes back to its box, with the reason", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(ABC));
  await deck.open();
  const [box, text] = [page.getByRole("textbox", { name: "Add an item to Work" }), "long ".repeat(2500)];
  await box.fill(text);
  await box.press("Enter");
  await expect(page.getByRole("alert")).toContainText(/10,?000/);
  await expect(box).toHaveValue(text);
  expect(sandbox.read(TODO)).toBe(ABC);
});

test("the keyboard does it all", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(`## One\n${checklist("Alpha", "Beta")}## Two\n${checklist("Gamma `$ cat`")}`));
  await deck.open();
  const file = expect.poll(() => sandbox.read(TODO));
  const order = expect(page.locator(".row-item, .row-section"));
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };

  await expect(deck.row("Alpha")).toBeVisible();
  await press("j", "j");
  await expect(deck.row("Alpha")).toBeFocused();
  await press("Alt+ArrowDown");
  await order.toHaveText([/One/, /Beta/, /Alpha/, /Two/, /Gamma/]);
  await press("Alt+ArrowDown");
  await order.toHaveText([/One/, /Beta/, /Two/, /Alpha/, /Gamma/]);
  await press("Alt+ArrowUp");
  await order.toHaveText([/One/, /Beta/, /Alpha/, /Two/, /Gamma/]);
  await press("x", "e", "!", "Enter");
  await expect(deck.row("Alpha!")).toBeFocused();
  await press("Delete");
  await expect(deck.row("Beta")).toBeFocused();
  await press("u");
  await expect(deck.row("Alpha!")).toBeFocused();
  await file.toContain("- [ ] Beta\n- [x] Alpha!\n## Two");

  await page.getByRole("heading", { level: 1 }).click();
  await press("Delete", "a", "Y", "Enter", "Z", "Enter");
  await order.toHaveText([/One/, /Beta/, /Alpha!/, /Two/, /Gamma/, /Y/, /Z/]);
  await press("Control+k");
  await page.keyboard.insertText("gamma");
  await press("Enter");
  await expect(deck.row("Gamma")).toBeFocused();
  await press("Enter");
  await expect(deck.button("Start worker")).toBeFocused();
  await press("Enter");
  await expect(deck.row("Gamma")).toContainText("Working");
  await expect(deck.dialog).toBeHidden();

  await press("g", "t");
  await expect(page).toHaveURL(/\/terminals$/);
  await page.goBack();
  await expect(page).toHaveURL(/\/tentacles\/work$/);
  await press("?");
  await expect(deck.dialog).toContainText("Tick or untick");
  await press("Escape");
  await expect(deck.dialog).toBeHidden();
});

test("an edit follows its item through hand edits, and outlives it", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(ABC));
  await deck.open();
  const editor = page.getByRole("textbox", { name: "Item text" });

  await deck.row("Beta").getByText("Beta").dblclick();
  await page.keyboard.insertText(" from");
  sandbox.write(TODO, checklist("By hand", "Gamma", "Alpha", "Beta"));
  await expect(deck.row("By hand")).toBeVisible();
  await page.keyboard.insertText(" the deck");
  const release = await deck.hold("**/todo/edit");
  await page.keyboard.press("Enter");
  await expect(editor, "what is typed during a save would be dropped").not.toBeEditable();
  release();
  await expect(editor).toBeHidden();
  await expect
    .poll(() => sandbox.read(TODO))
    .toBe(checklist("By hand", "Gamma", "Alpha", "Beta from the deck"));

  await deck.row("Beta from the deck").getByText("Beta").dblclick();
  await editor.fill("Worth keeping");
  sandbox.write(TODO, checklist("By hand", "Gamma", "Alpha", "Beta from the deck too"));
  await expect(page.getByText("the file was changed to say “Beta from the deck too”")).toBeVisible();
  sandbox.write(TODO, checklist("By hand", "Gamma", "Alpha"));
  await expect(page.getByText("no longer in the file")).toBeVisible();
  await expect(editor).toBeFocused();
  await deck.button("Add as a new item").click();
  await expect.poll(() => sandbox.read(TODO)).toBe(checklist("By hand", "Gamma", "Alpha", "Worth keeping"));
});

test("a delete hits its item though a line was inserted under the open menu", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.start(workList(ABC));
  await deck.open();
  await deck.row("Beta").getByRole("button", { name: "Item actions" }).click();
  sandbox.write(TODO, checklist("Zero") + ABC);
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await expect.poll(() => sandbox.read(TODO)).toBe(checklist("Zero", "Alpha", "Gamma"));
});

test("search and filter narrow the board, and stay in its address", async ({ sandbox, deck, page }) => {
  await sandbox.start({
    ...workList("- [ ] Red fish\n- [x] Blue fish\n- [ ] Red car\n"),
    [todoOf("other")]: ABC,
  });
  await deck.open();
  await page.keyboard.press("/");
  await page.keyboard.insertText("FISH");
  await expect(page.locator(".row-item")).toHaveText([/Red fish/, /Blue fish/]);
  await page.getByRole("radio", { name: "Open" }).check();
  await page.reload();
  await expect(page.locator(".row-item")).toHaveText([/Red fish/]);
  await page.getByRole("searchbox").fill("whale");
  await expect(page.getByText("No item matches")).toBeVisible();
});

test("text from files is never markup", async ({ sandbox, deck, page }) => {
  const tag = '<img src=x onerror="document.title=1">';
  const links = "[run](javascript:alert(1)) ![pixel](/pixel.png)";
  await sandbox.start({
    ...workList(`- [ ] Item ${tag} ${links}\n  Note ${tag}\n`),
    [contextOf("work")]: `# Name ${tag}\n\nAbout ${tag}\n\n<script>alert(1)</script>\n\n${links}\n`,
  });
  const markup = page.locator("main").locator("img, script, a[href^=javascript]");
  await deck.open();
  for (const start of ["Item", "Note", "Name", "About"])
    await expect(page.getByRole("main")).toContainText(`${start} ${tag}`);
  await expect(markup).toHaveCount(0);
  await deck.open("/tentacles/work/files");
  await expect(page.getByText("<script>alert(1)</script>")).toBeVisible();
  await expect(markup).toHaveCount(0);
});

test("of 200 tentacles with 50 items each, only what is in view exists", async ({ sandbox, deck, page }) => {
  const numbers = (length: number) => Array.from({ length }, (_, index) => index + 1);
  const list = (area: number) => checklist(...numbers(50).map((item) => `Task ${area}-${item}.`));
  await sandbox.start(Object.fromEntries(numbers(200).map((area) => [todoOf(`area-${area}`), list(area)])));
  await deck.open();
  await expect(page.getByText("10,000 open")).toBeVisible();
  await expect(deck.row("Task 1-1.")).toBeVisible();
  expect(await page.locator(".row").count()).toBeLessThan(80);

  await expect(async () => {
    await page.locator(".scroller").evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
    await expect(deck.row("Task 200-50.")).toBeInViewport({ timeout: 2000 });
  }).toPass();
  await expect(page.getByRole("heading", { name: "area-200" })).toBeInViewport();
  expect(await page.locator(".row").count()).toBeLessThan(80);

  await page.keyboard.press("Control+k");
  await page.keyboard.insertText("Task 137-48.");
  await page.keyboard.press("Enter");
  await expect(deck.row("Task 137-48.")).toBeInViewport();
});
