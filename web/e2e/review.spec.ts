import { rmSync, writeFileSync } from "node:fs";
import { checklist, customAgent, expect, test, todoOf, workList } from "./harness/fixtures";

test("line comments go back as one rejection, and the next commit is accepted", async ({
  sandbox,
  deck,
  page,
}) => {
  sandbox.installStandInAgent();
  await sandbox.start({ [todoOf("work")]: checklist("Write a label") });
  await sandbox.solve("work", 0);
  await deck.open("/review");
  await expect(page.getByRole("article", { name: "Run" })).toContainText("Added label() in sizes.js");

  await deck.button("Comment on sizes.js:4").click();
  await page.keyboard.insertText("Put a space before the unit.");
  await page.keyboard.press("Escape");
  for (const key of ["ArrowUp", "ArrowUp", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await page.keyboard.insertText("Do not export this.");
  await page.reload();
  await expect(deck.card("sizes.js")).toBeVisible();
  await deck.button("Request changes (2)").click();
  await page.keyboard.insertText("Nearly there.");
  await deck.submit("Send to the worker");

  await expect(page.getByRole("list", { name: "History" })).toContainText(/Changes requested.*Nearly there/s);
  await expect(page.getByText("Took the feedback.")).toBeVisible();
  await deck.button("Show it").click();
  await expect(deck.card("sizes.js")).toBeVisible();
  await page.getByRole("radio", { name: "Since the last review" }).check();
  await expect(deck.card("feedback.txt")).toBeVisible();
  await expect(deck.card("sizes.js")).toBeHidden();
  await expect(deck.button("Accept")).toBeEnabled();
  await page.keyboard.press("a");
  await expect(page.getByText(/Merged into main as/)).toBeVisible();
  expect(sandbox.read("feedback.txt")).toContain(
    'Nearly there.\n\nsizes.js:1\n> export const unit = "cm";\nDo not export this.\n\n' +
      "sizes.js:4\n>   return size + unit;\nPut a space before the unit.",
  );
  await expect.poll(() => sandbox.read(todoOf("work"))).toBe("- [x] Write a label\n");
});

test("conflicts are flagged, and an accepted run shows its way through the queue", async ({
  sandbox,
  deck,
  page,
}) => {
  const hold = `${sandbox.root}/.git/hold`;
  const todo = checklist("Red `$ echo red > colour`", "Blue `$ echo blue > colour`", "Other `$ touch other`");
  await sandbox.start(workList(todo, `check = "while [ -e ${hold} ]; do sleep 0.1; done; echo all is well"`));
  const { runId } = await sandbox.solve("work", 0);
  for (const index of [1, 2]) await sandbox.solve("work", index);
  await deck.open(`/review/${runId}`);
  await expect(page).toHaveTitle(/^\(3\)/);
  await expect(page.getByText("This conflicts with Blue")).toBeVisible();
  await page.getByText("Check passed").click();
  await expect(page.getByText("all is well", { exact: true })).toBeVisible();

  // On a base that has moved, the merged tree is a new one and is checked again.
  sandbox.write("README.md", "Newer\n");
  sandbox.git("commit", "--all", "--message=Move on");
  sandbox.write(".git/hold", "");
  const step = page.getByRole("list", { name: "Progress" }).locator("[aria-current]");
  await deck.button("Accept").click();
  await expect(step).toContainText("checking the merged tree");
  await page.getByRole("navigation", { name: "Runs" }).getByRole("link", { name: "Other" }).click();
  await deck.button("Accept").click();
  await expect(page.getByRole("article", { name: "Run" })).toContainText(
    /On top of “Red.*It is being checked/,
  );
  await expect(step).toContainText("1 ahead in the queue");
  rmSync(hold);
  await expect(page.getByText(/Merged into main as/)).toBeVisible();
  expect(sandbox.read("colour")).toBe("red\n");

  await page.getByRole("navigation", { name: "Runs" }).getByRole("link", { name: "Blue" }).click();
  await deck.button("Accept").click();
  await expect(page.getByRole("list", { name: "History" })).toContainText(/Conflict with the base.*colour/);
});

test("every kind of change has a readable diff", async ({ sandbox, deck, page }) => {
  const script = `mv old.txt new.txt; rm gone.txt; printf '\\0\\1' > image.bin; printf -- '-- é <b>' > 'odd "name".txt'
chmod +x tool.sh; rm link; ln -s tool.sh link; seq 40000 > long.txt; seq 200000 > huge.txt
printf 'a\\r\\n' > dos.txt; echo '- [ ] More' >> ${todoOf("work")}`;
  const files = {
    "old.txt": "moved\n",
    "gone.txt": "-- leaving\n",
    "tool.sh": "true\n",
    link: "plain\n",
    "dos.txt": "a\n",
  };
  await sandbox.start({ ...workList(checklist("All `$ sh change.sh`")), ...files, "change.sh": script });
  await sandbox.solve("work", 0);
  await deck.open("/review");
  await expect(deck.card("new.txt")).toContainText("old.txt → new.txt");
  await expect(deck.card("gone.txt")).toContainText(/deleted.*-- leaving/);
  await expect(deck.card("image.bin")).toContainText("A binary file.");
  await expect(deck.card('odd "name".txt')).toContainText("-- é <b>");
  await expect(deck.card("tool.sh")).toContainText("100644 → 100755");
  await expect(deck.card("link")).toContainText(/plain.*tool.sh/);
  await expect(deck.card(todoOf("work"))).toContainText("not merged");
  await expect(page.getByRole("button", { name: /^long.txt added/ })).toHaveAttribute(
    "aria-expanded",
    "false",
  );
  await expect(deck.card("huge.txt")).toContainText("too large to show");
  await expect(deck.card("dos.txt")).toContainText("line ends LF → CRLF");
});

test("a new commit waits behind the diff being read, and a comment keeps its keys", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.start(customAgent(checklist("Count"), "echo line >> count.txt"));
  const { runId } = await sandbox.solve("work", 0);
  await sandbox.runIn("review", runId);
  await deck.open(`/review/${runId}`);
  await deck.button("Comment on count.txt:1").click();
  await page.keyboard.type("Half ");
  await sandbox.request("POST", `/api/runs/${runId}/reject`, { feedback: "One more." });
  await expect(page.getByText("There is newer work")).toBeVisible();
  await expect(deck.button("Accept")).toBeDisabled();
  await page.keyboard.type("a thought");
  await expect(page.getByRole("textbox", { name: "Your comment" })).toHaveValue("Half a thought");
  await expect(deck.card("count.txt")).toContainText("+1");
  await page.keyboard.press("Escape");
  await page.keyboard.press("a");
  await expect(deck.dialog).toBeHidden();

  await deck.button("Show it").click();
  await expect(deck.card("count.txt")).toContainText("+2");
  await expect(deck.button("Accept")).toBeEnabled();
});

test("Accept and Accept all ask about unsent comments, and keep them", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(checklist("One `$ echo 1 > one`", "Two `$ echo 2 > two`")));
  const { runId } = await sandbox.solve("work", 0);
  await sandbox.solve("work", 1);
  await deck.open(`/review/${runId}`);
  await expect(page).toHaveTitle(/^\(2\)/);
  await deck.button("Comment on one:1").click();
  await page.keyboard.insertText("Spell it out.");

  await deck.button("Accept all").click();
  await expect(deck.dialog.getByRole("listitem").filter({ hasText: "One" })).toContainText(
    "1 unsent comment",
  );
  await deck.submit("Cancel");
  await deck.button("Accept").click();
  await expect(deck.dialog).toContainText("Spell it out.");
  await deck.submit("Accept anyway");
  await expect(page.getByRole("article")).toContainText(/Merged into main.*never sent.*Spell it out/);
});

test("the page shows what the worker was given, on what terms, and what Accept ticks", async ({
  sandbox,
  deck,
  page,
}) => {
  const list = (note: string) =>
    `- [ ] Pay \`$ touch paid\`\n  ${note}\n  - [ ] By card\n  - [ ]* By cheque\n`;
  await sandbox.start(workList(list("In euros.")));
  const { runId } = await sandbox.solve("work", 0, { check: "test -e paid" });
  await sandbox.runIn("review", runId);
  sandbox.write(todoOf("work"), list("In pounds."));
  await deck.open(`/review/${runId}`);
  const brief = page.locator(".brief");
  await expect(brief).toContainText(/In euros.*edited since.*Check test -e paid/);
  await expect(brief.getByRole("listitem")).toHaveText(["By card Accept ticks it", "By cheque stays open"]);
  await deck.button("Accept").click();
  await expect
    .poll(() => sandbox.read(todoOf("work")))
    .toMatch(/\[x\] Pay.*\[x\] By card.*\[ \]\* By cheque/s);
});

test("a failed run says why and where, and resumes with advice and the mended item", async ({
  sandbox,
  deck,
  page,
}) => {
  const script = `case $1 in *Mended*"Try harder"*) touch made ;; *) echo no luck $((6 * 7)); exit 1 ;; esac`;
  await sandbox.start(customAgent(checklist("Mnded"), script, "max_attempts = 1"));
  await page.setViewportSize({ width: 1200, height: 800 });
  const { runId } = await sandbox.solve("work", 0);
  const { worktree = "no worktree" } = await sandbox.runIn("failed", runId);
  await deck.open(`/review/${runId}`);
  for (const text of ["Failed", "no luck 42", worktree])
    await expect(page.getByText(text, { exact: true })).toBeVisible();

  sandbox.write(todoOf("work"), checklist("Mended"));
  await deck.button("Resume").click();
  await expect(deck.dialog).toContainText("Mended");
  await deck.dialog.getByLabel("Advice").fill("Try harder");
  await deck.submit("Resume");
  await expect(deck.card("made")).toBeVisible();
  await expect(page.getByRole("list", { name: "History" })).toContainText(/Resumed with advice.*Try harder/);
});

test("a person's own fix is rechecked before it can be accepted", async ({ sandbox, deck }) => {
  await sandbox.start(workList(checklist("Greet `$ echo helo > greeting`")));
  const { runId } = await sandbox.solve("work", 0);
  const { worktree } = await sandbox.runIn("review", runId);
  await deck.open(`/review/${runId}`);
  await expect(deck.card("greeting")).toContainText("helo");
  writeFileSync(`${worktree}/greeting`, "hello\n");
  await deck.button("Accept").click();
  await deck.submit("Recheck");
  await deck.button("Show it").click();
  await expect(deck.card("greeting")).toContainText("hello");
  await deck.button("Accept").click();
  await sandbox.runIn("accepted", runId);
  expect(sandbox.read("greeting")).toBe("hello\n");
});

test("an empty diff says so, and a shared command cannot be sent back", async ({ sandbox, deck, page }) => {
  await sandbox.start(workList(checklist("Idle `$ true`", "Append `$ echo more >> README.md`")));
  const idle = await sandbox.solve("work", 0);
  await sandbox.runIn("review", idle.runId);
  await deck.open(`/review/${idle.runId}`);
  await expect(page.getByText("No file has changed.")).toBeVisible();

  const shared = await sandbox.solve("work", 1, { workspaceMode: "shared" });
  await deck.open(`/review/${shared.runId}`);
  await expect(deck.button("Accept")).toBeVisible();
  await expect(deck.button(/Request changes|Comment on/)).toHaveCount(0);
});
