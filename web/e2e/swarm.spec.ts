import { CONFIG, checklist, expect, test, todoOf, workList } from "./harness/fixtures";

const ticked = (todo: string) => todo.split("\n").filter((line) => line.startsWith("- [x]"));

test("the demo goes from a hand edit, through a swarm, to merged and ticked work", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.startDemo();
  await deck.open();
  const todo = todoOf("guide");
  const otherList = sandbox.read(todoOf("cleanup"));
  const gate = `${sandbox.root}/.git/go`;
  const greeting = `Greet the reader \`$ echo waiting at the gate; until [ -e ${gate} ]; do sleep 0.1; done; echo hello > greeting.txt\``;
  sandbox.write(todo, sandbox.read(todo).replace("- [ ] Write a page", `- [ ] ${greeting}\n$&`));
  await expect(deck.row("Greet the reader")).toBeVisible();

  await deck.card("Guide").getByRole("button", { name: "Swarm" }).click();
  await deck.dialog.getByRole("checkbox", { name: "Export the data" }).uncheck();
  await expect(deck.dialog.getByRole("status")).toHaveText("4 to start, 1 deferred");
  await expect(deck.dialog.locator("label", { hasText: "table of contents" })).toContainText(
    /Deferred: .*pages/,
  );
  await deck.submit("Start 4 workers");

  await deck
    .row("Greet the reader")
    .getByRole("link", { name: /shell.*Working/ })
    .click();
  await expect(deck.screen).toContainText(/waiting at the gate/);
  await expect(page.getByRole("navigation", { name: "Terminals" })).toContainText("Guide coordinator");
  // The list moves under the swarm, and the ticks must still find their items.
  sandbox.write(todo, sandbox.read(todo).replace("- [x] Collect", "- [ ] Inserted on top\n$&"));
  const before = sandbox.read(todo);
  sandbox.write(".git/go", "");
  await expect(page).toHaveTitle(/^\(4\)/);

  await deck.go("Review");
  await page
    .getByRole("navigation", { name: "Runs" })
    .getByRole("link", { name: "Greet the reader" })
    .click();
  await expect(deck.card("greeting.txt")).toContainText("hello");
  await expect(page.getByText("Check passed")).toBeVisible();
  await deck.button("Accept").click();
  await expect(page.getByText(/Merged into main as/)).toBeVisible();
  await deck.button("Accept all").click();
  await deck.submit("Accept 3 runs");

  await deck.go("Board");
  await expect(deck.card("Guide").getByRole("img", { name: "5 done, 3 open" })).toBeVisible();
  expect(sandbox.read(todo)).toBe(
    before.replace(/- \[ \](?= (Greet|Write a page|List the|Chart))/g, "- [x]"),
  );
  expect(sandbox.read(todoOf("cleanup"))).toBe(otherList);
  const subjects = sandbox.git("log", "--format=%s", "main").split("\n");
  expect(subjects.map((subject) => subject.split(" ")[0]).sort()).toEqual([
    "Chart",
    "Greet",
    "List",
    "Start",
    "Write",
  ]);
  expect(sandbox.git("show", "main:greeting.txt")).toBe("hello");

  await deck.go("Guide");
  await page.getByRole("link", { name: "Runs" }).click();
  await expect(deck.card("Swarm")).toContainText("4 of 4 runs accepted");
  await expect(
    deck.card("Swarm").getByRole("img", { name: /Working for .*Checking .*In review .*Merging/ }),
  ).toHaveCount(4);
});

test("a whole list runs from the page, and can be stopped", async ({ sandbox, deck, page }) => {
  await sandbox.start(
    workList(checklist("One `$ touch one`", "Two `$ touch two`", "Wait `$ cat`", "Last `$ touch last`")),
  );
  await deck.open();
  await deck.button("Run list").click();
  await deck.dialog.getByLabel("Accept").selectOption("Without review");
  await expect(deck.dialog).toContainText("merged untested");
  await deck.submit("Run the list");

  await expect(deck.row("Wait")).toContainText("Working");
  expect(ticked(sandbox.read(todoOf("work")))).toEqual([
    "- [x] One `$ touch one`",
    "- [x] Two `$ touch two`",
  ]);
  await expect(page.getByText("1 item still to start")).toBeVisible();
  await deck.button("Stop").click();
  await expect(page.getByText("Running the list")).toBeHidden();
  await deck.button("Run list").click();
  await expect(deck.dialog.getByLabel("Accept")).toHaveValue("daemon");
});

test("a list on a side branch shows what is merged there, and why it waits", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.start(workList(checklist("One `$ touch one`", "Two `$ false`")));
  await deck.open();
  await sandbox.request("POST", "/api/deck/tentacles/work/run", { accept: true, base: "night" });

  await expect(deck.row("One")).toContainText("merged on night");
  await expect(page.getByText("The list waits. 1 run needs you.")).toBeVisible();
  await deck.button("Stop").click();
  await expect(page.getByText("The list waits.")).toBeHidden();
});

test("a swarm can be stopped, and the command that it offers brings its work back", async ({
  sandbox,
  deck,
  page,
  context,
}) => {
  await sandbox.start(workList(checklist("One `$ echo 1 > one`", "Two `$ cat`")));
  await deck.open();
  await deck.button("Swarm").click();
  await deck.submit("Start 2 workers");
  await expect(deck.row("Two")).toContainText("Working");
  await expect(deck.row("One")).toContainText("In review");
  await deck.choose(deck.button("Actions for Work"), "Stop the swarm");
  await deck.submit("Stop the swarm");
  await expect(deck.card("Work").getByRole("img", { name: "2 open" })).toBeVisible();

  await context.grantPermissions(["clipboard-read"]);
  await deck.button(/^Copy git branch/).click();
  const [, ...args] = (await page.evaluate(() => navigator.clipboard.readText())).split(" ");
  sandbox.git(...args);
  expect(sandbox.git("show", `${args[1]}:one`)).toBe("1");
});

test("a refused launch shows its hint and stays open", async ({ sandbox, deck }) => {
  await sandbox.start(workList(checklist("No command here")));
  await deck.open();
  await deck.row("No command").getByRole("button", { name: "Solve" }).click();
  await deck.button("Start worker").click();
  await expect(deck.dialog.getByRole("alert")).toContainText("$ ");
});

test("a worker that an idle coordinator never started needs a person, who starts it", async ({
  sandbox,
  deck,
  page,
}) => {
  sandbox.installStandInAgent();
  await sandbox.start({
    [CONFIG]: "stall_minutes = 0.02",
    [todoOf("work")]: checklist("Write one", "Write two"),
  });
  await sandbox.request("POST", "/api/deck/tentacles/work/swarm");
  await deck.open("/inbox");
  const card = page.getByRole("article", { name: "Write one" });
  await expect(card).toContainText("coordinator");
  await card.getByRole("button", { name: "Start" }).click();
  await deck.go("Board");
  await expect(deck.row("Write one")).toContainText("In review");
});
