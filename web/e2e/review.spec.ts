import { rmSync } from "node:fs";
import { checklist, expect, test, todoOf, workList } from "./harness/fixtures";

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
  await deck.button("Request changes (2)").click();
  await page.keyboard.insertText("Nearly there.");
  await deck.submit("Send to the worker");

  await expect(deck.card("feedback.txt")).toBeVisible();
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
  await expect(step).toContainText("1 ahead in the queue");
  rmSync(hold);
  await expect(page.getByText(/Merged into main as/)).toBeVisible();
  expect(sandbox.read("colour")).toBe("red\n");
});

test("every kind of change has a readable diff", async ({ sandbox, deck, page }) => {
  const script = `mv old.txt new.txt; rm gone.txt; printf '\\0\\1' > image.bin; printf -- '-- é <b>' > 'odd "name".txt'
chmod +x tool.sh; rm link; ln -s tool.sh link; seq 40000 > long.txt; echo '- [ ] More' >> ${todoOf("work")}`;
  const files = { "old.txt": "moved\n", "gone.txt": "-- leaving\n", "tool.sh": "true\n", link: "plain\n" };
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
  await expect(page.getByRole("button", { name: /^long.txt/ })).toHaveAttribute("aria-expanded", "false");
});
