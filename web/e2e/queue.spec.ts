import { checklist, expect, test, workList } from "./harness/fixtures";

test("the merge queue shows its order, what is checked on top of what, and why a run waits", async ({
  sandbox,
  deck,
  page,
}) => {
  const after = (name: string) => `until test -e ~/${name}; do sleep 0.05; done`;
  const items = ["One", "Two", "Three"].map((name) => `${name} \`$ ${after(name)}; touch ${name}\``);
  await sandbox.start(workList(checklist(...items), `check = "${after("go")}"\ncheck_parallel = 2`));
  await sandbox.request("POST", "/api/deck/tentacles/work/run", { accept: true, parallel: 3 });
  await deck.open();
  await deck.go("Review");
  const queue = page.locator("section", { hasText: "Merge queue" }).getByRole("link");
  for (const [ahead, name] of ["Two", "One", "Three"].entries()) {
    sandbox.write(`../${name}`, "");
    await expect(queue).toHaveCount(ahead + 1);
  }
  await expect(queue).toHaveText([
    /^Two.*On top of main\. It is being checked/,
    /^One.*On top of “Two.*It is being checked/,
    /^Three.*It waits for those ahead/,
  ]);
  sandbox.write("../go", "");
  await expect(queue).toHaveCount(0);
  await deck.go("Board");
  await expect(deck.row("Three").getByRole("checkbox")).toBeChecked();
});
