import { checklist, expect, test, workList } from "./harness/fixtures";

test("Run list shows the plan's order, and a person's step comes to the inbox in its turn", async ({
  sandbox,
  deck,
  page,
}) => {
  const first = checklist("T001 Table `$ touch table`", "T002 Route `$ cp table route` (depends on T001)");
  const second = checklist("T003 [HUMAN] Pay with a real card", "T004 Mail `$ touch mail`");
  await sandbox.start(workList(`## Phase 1\n${first}\n## Phase 2\n${second}`));
  await deck.open();
  await deck.button("Run list").click();
  await deck.dialog.getByLabel("Pace").selectOption("3 at a time");
  await deck.dialog.getByLabel("Accept").selectOption("Without review");
  await expect(deck.dialog.getByRole("region", { name: "Order" }).getByRole("listitem")).toHaveText([
    /^1.*Table/,
    /^2.*Route.*needs T001/,
    /^3.*Pay.*for you to do.*later phase/,
    /^3.*Mail.*later phase/,
  ]);
  await deck.submit("Run the list");

  await deck.go("Needs you");
  const step = page.getByRole("region", { name: "For you to do" }).getByRole("article");
  await expect(step).toContainText("Pay with a real card");
  await step.getByRole("button", { name: "Mark as done" }).click();
  await expect(step).toBeHidden();
});
