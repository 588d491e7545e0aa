import { checklist, contextOf, expect, test, todoOf, workList } from "./harness/fixtures";

test("an empty project offers to link a checklist, and says that no agent is installed", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.start({ "specs/login/tasks.md": "- [x] Form\n- [ ] Session\n" });
  await deck.open();
  await expect(page.getByText("No coding agent is on the daemon's PATH.")).toBeVisible();
  await expect(deck.button("Plan tentacles")).toBeDisabled();
  await deck.button("Link specs/login/tasks.md").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("login");
  await deck.row("Session").getByRole("checkbox").click();
  await expect.poll(() => sandbox.read("specs/login/tasks.md")).toBe("- [x] Form\n- [x] Session\n");
});

test("any path can be linked, and the tentacle names its file", async ({ sandbox, deck, page }) => {
  await sandbox.start({ ".plans/next.txt": checklist("One") });
  await deck.open();
  await deck.button("Create a tentacle").click();
  await page.keyboard.insertText("Next");
  await deck.dialog.getByLabel("Checklist").fill(".plans/next.txt");
  await deck.submit("Create");
  await page.getByRole("link", { name: ".plans/next.txt" }).click();
  await expect(deck.card("todo.md")).toContainText("A link to .plans/next.txt");
});

test("an empty project can have an agent plan its tentacles", async ({ sandbox, deck }) => {
  sandbox.installStandInAgent();
  await sandbox.start({});
  await deck.open();
  await deck.button("Plan tentacles").click();
  await expect(deck.screen).toContainText(/Stand-in agent.*tentacle/i);
});

test("a tentacle is created, given a note and deleted", async ({ sandbox, deck, page }) => {
  await sandbox.start({});
  await deck.open();
  await deck.button("Create a tentacle").click();
  await page.keyboard.insertText("Billing");
  await deck.dialog.getByLabel("Description").fill("Invoices and payments");
  await deck.submit("Create");
  await expect(deck.card("Billing")).toContainText("Invoices and payments");
  await expect(page.getByRole("textbox", { name: "Add an item" })).toBeFocused();
  const id = page.url().split("/").at(-1) ?? "";

  await page.getByRole("link", { name: "Files" }).click();
  await deck.button("New note").click();
  await page.keyboard.insertText("Todo");
  await page.keyboard.press("Enter");
  await expect(deck.dialog).toContainText("todo.md already exists. Choose another name.");
  await deck.dialog.getByLabel("Name").fill("why 100% #1?");
  await deck.submit("Create");
  await page.getByRole("textbox", { name: "Text of why 100% #1?.md" }).fill("Because.\n");
  await deck.button("Save").click();
  await expect.poll(() => sandbox.read(`.octodeck/tentacles/${id}/why 100% #1?.md`)).toBe("Because.\n");
  await page.reload();
  await expect(page.getByRole("textbox")).toHaveValue("Because.\n");

  await deck.choose(deck.button("Actions for Billing"), "Delete");
  await deck.submit("Delete");
  await expect(deck.button("Create a tentacle")).toBeVisible();
  expect(sandbox.has(contextOf(id))).toBe(false);
});

test("a file's editor follows the disk, and never saves over a newer version unasked", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.start({ ...workList(checklist("One")), ".octodeck/tentacles/work/note.md": "First\r\n" });
  await deck.open("/tentacles/work/files/todo.md");
  sandbox.write(todoOf("work"), checklist("One", "Two"));
  await expect(deck.card("todo.md")).toContainText("Two");
  sandbox.write(todoOf("work"), `${checklist("One", "Two")}\nNo item.\n`);
  await expect(deck.card("todo.md")).toContainText("No item.");

  const note = ".octodeck/tentacles/work/note.md";
  const editor = page.getByRole("textbox", { name: "Text of note.md" });
  await page.getByRole("link", { name: "note.md" }).click();
  await expect(deck.card("note.md")).toContainText("First");
  sandbox.write(note, "Later\r\n");
  await expect(deck.card("note.md")).toContainText("Later");
  await page.getByRole("radio", { name: "Edit" }).check();
  await editor.fill("Mine\n");
  sandbox.write(note, "Theirs\r\n");
  await expect(page.getByRole("textbox", { name: "The text on disk" })).toHaveValue("Theirs\n");
  const refusal = page.waitForResponse((response) => response.request().method() === "PUT");
  await deck.button("Save").click();
  expect((await refusal).status()).toBe(412);
  await expect(editor).toHaveValue("Mine\n");
  expect(sandbox.read(note)).toBe("Theirs\r\n");

  await deck.button("Overwrite with mine").click();
  await expect(deck.button("Save")).toBeDisabled();
  expect(sandbox.read(note)).toBe("Mine\r\n");
  await editor.fill("Mine again\n");
  await deck.button("Save").click();
  await expect.poll(() => sandbox.read(note)).toBe("Mine again\r\n");
});

test("an unsaved file outlives its tab", async ({ sandbox, deck, page, context }) => {
  await sandbox.start(workList(checklist("One")));
  await deck.open("/tentacles/work/files?line=1");
  await page.getByRole("textbox", { name: "Text of CONTEXT.md" }).fill("# Unsaved\n");
  await page.close();
  const next = await context.newPage();
  await next.goto(`${sandbox.url}/tentacles/work/files`);
  await expect(next.getByRole("textbox", { name: "Text of CONTEXT.md" })).toHaveValue("# Unsaved\n");
});

test("the history of runs comes a page at a time", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(checklist("Oldest `$ true`", "Again `$ true`")));
  for (const index of [0, ...Array(50).fill(1)]) {
    const { runId } = await sandbox.solve("work", index, { workspaceMode: "shared" });
    await sandbox.request("POST", `/api/runs/${runId}/discard`);
  }
  await deck.open("/tentacles/work/runs");
  await expect(page.getByRole("link", { name: "Again" })).toHaveCount(50);
  await expect(page.getByRole("link", { name: "Oldest" })).toBeHidden();
  await deck.button("Show older runs").click();
  await expect(page.getByRole("link", { name: "Oldest" })).toBeVisible();
  await expect(deck.button("Show older runs")).toBeHidden();
});
