import type { Run } from "../src/api/types";
import { checklist, expect, test, todoOf, workList } from "./harness/fixtures";

test("a swarm starts only what its preview shows, and the preview follows the list", async ({
  sandbox,
  deck,
}) => {
  const todo = checklist("Merged `$ touch merged`", "One `$ cat`", "Two `$ cat`");
  await sandbox.start(workList(todo));
  const { runId } = await sandbox.solve("work", 0, { base: "night" });
  await sandbox.runIn("review", runId);
  await sandbox.request("POST", `/api/runs/${runId}/accept`);
  await sandbox.runIn("accepted", runId);
  await deck.open();
  await deck.button("Swarm").click();
  await deck.dialog.getByLabel("Base branch").fill("night");
  await expect(deck.dialog.getByRole("status")).toHaveText("2 to start, 1 deferred");
  await expect(deck.dialog).toContainText("never starts later");

  await deck.dialog.getByRole("checkbox", { name: "Two" }).uncheck();
  sandbox.write(todoOf("work"), checklist("New `$ cat`") + todo);
  await expect(deck.dialog.locator("label", { hasText: "New" })).toContainText("Starts as");
  await deck.submit("Start 2 workers");
  const runs = await sandbox.request<Run[]>("GET", "/api/runs?open=true");
  expect(runs.map((run) => run.itemText.split(" ")[0])).toEqual(["New", "One"]);
});

test("Solve warns of unmet needs and of a new base, and takes a check of its own", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.start(
    workList(checklist("Table `$ cat` (id: table)", "Route `$ touch route` (needs: table)")),
  );
  await sandbox.request("POST", "/api/deck/tentacles/work/swarm");
  await deck.open();
  await deck.row("Route").getByRole("button", { name: "Solve" }).click();
  await expect(deck.dialog.locator(".notice")).toContainText([/table/i]);
  await deck.dialog.getByLabel("Workspace").selectOption("Worktree");
  await deck.dialog.getByLabel("Base branch").fill("mian");
  await expect(deck.dialog.locator(".notice", { hasText: "mian" })).toBeVisible();
  await deck.dialog.getByLabel("Base branch").fill("main");
  await deck.dialog.getByLabel("Check").fill("test -e route");
  await deck.submit("Start worker");
  await deck.go("Review");
  await expect(page.locator(".check")).toContainText(/Check passed.*test -e route/);
  expect(sandbox.git("branch", "--list", "mian")).toBe("");
});

test("a list that cannot go on says why, names all that it held back, and can go on", async ({
  sandbox,
  deck,
  page,
}) => {
  const stranded = Array.from(
    { length: 7 },
    (_, index) => `Part ${index} \`$ touch ${index}\` (needs: typo)`,
  );
  await sandbox.start(workList(checklist(...stranded), 'check = "true"'));
  await sandbox.request("POST", "/api/deck/tentacles/work/run", { accept: true, parallel: 2 });
  await deck.open();
  const status = page.locator(".row-job");
  await expect(status).toContainText(/The list waits.*Check true/);
  await status.getByText("7 items held back").click();
  await expect(status.getByText(/Line 7, “Part 6”.*typo/)).toBeVisible();

  await deck.button("Run again").click();
  await expect(deck.dialog.getByLabel("Pace")).toHaveValue("2");
  await deck.submit("Run the list");
  sandbox.write(todoOf("work"), checklist("Part 0 `$ touch 0`", ...stranded.slice(1)));
  await expect(deck.row("Part 0").getByRole("checkbox")).toBeChecked();
  await deck.go("Needs you");
  await deck.card("A list waits").getByRole("button", { name: "Stop" }).click();
  await deck.go("Board");
  await expect(status).toContainText("The list was stopped");
  await status.getByRole("button", { name: "Dismiss" }).click();
  await expect(status).toBeHidden();
});

test("Run again keeps the bounds, and merges unreviewed only on the check that was chosen for it", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.start(workList(checklist("One `$ touch 1`", "Two `$ touch 2`", "Three `$ touch 3`")));
  const request = { accept: true, check: "test -e 1", maxItems: 1 };
  await sandbox.request("POST", "/api/deck/tentacles/work/run", request);
  await deck.open();
  await deck.button("Run again").click();
  await expect(deck.dialog.getByLabel("Most items")).toHaveValue("1");
  await expect(deck.dialog.getByLabel("Accept")).toHaveValue("person");
  await deck.dialog.getByRole("button", { name: "Use those" }).click();
  await expect(deck.dialog.getByLabel("Accept")).toHaveValue("daemon");
  await deck.submit("Run the list");
  await expect(deck.row("Two").getByRole("checkbox")).toBeChecked();
  await expect(page.locator(".row-job")).toContainText(/bound of 1 item.*Check test -e 1/);
});

test("Run list names a run in review that it would merge", async ({ sandbox, deck }) => {
  await sandbox.start(workList(checklist("Left by hand `$ touch left`", "Next `$ touch next`")));
  await sandbox.runIn("review", (await sandbox.solve("work", 0)).runId);
  await deck.open();
  await deck.button("Run list").click();
  await deck.dialog.getByLabel("Accept").selectOption("Without review");
  await expect(deck.dialog).toContainText(/merges .* without your review:“Left by hand” \(in review\)/);
});

test("Run list can try failed runs again", async ({ sandbox, deck }) => {
  await sandbox.start(
    workList(checklist(`Flaky \`$ cp ${sandbox.root}/.git/mended .\``), "max_attempts = 1"),
  );
  const { runId } = await sandbox.solve("work", 0);
  await sandbox.runIn("failed", runId);
  sandbox.write(".git/mended", "");
  await deck.open();
  await deck.button("Run list").click();
  await deck.dialog.getByLabel("Failed runs").selectOption("Try them again");
  await deck.submit("Run the list");
  await sandbox.runIn("review", runId);
});
