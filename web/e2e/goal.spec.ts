import { CONFIG, checklist, expect, test, todoOf, workList } from "./harness/fixtures";

const agent = (name: string, script: string) =>
  `[agents.${name}]\ncommand = ["sh", "-c", ${JSON.stringify(script)}, "sh", "{prompt}"]\n`;

test("a goal becomes a draft, which is sent back, edited and approved", async ({
  sandbox,
  deck,
  page,
}, info) => {
  const planner = `echo '- [ ] Store users (id: store)' > d; case $1 in *shorter*) ;; *) echo '- [ ] List users (needs: store)' >> d;; esac
    echo 'Only the API.' > c; octodeck propose d --context c`;
  await sandbox.start({
    [todoOf("work")]: checklist("Old"),
    [CONFIG]: `agent = "planner"\n${agent("planner", planner)}`,
  });
  await deck.open("/");
  await deck.button("Plan from a goal").click();
  await page.getByLabel("Goal", { exact: true }).fill("Add users");
  await page.getByLabel("Add to").selectOption("work");
  await deck.button("Start planning").click();
  await expect(page.getByRole("region", { name: "Order" })).toContainText(
    /2 items in 2 rounds.*needs store/s,
  );
  await page.screenshot({ path: info.outputPath("plan.png") });
  await page.getByLabel("Ask for changes").fill("Make it shorter");
  await expect(deck.button("Approve")).toBeDisabled();
  await deck.button("Send").click();
  await expect(deck.dialog).toContainText("Draft 2");

  await deck.button("Edit").click();
  await page.getByLabel("Items", { exact: true }).fill("- [ ] Mine (needs: nothing)");
  await deck.button("Save the draft").click();
  await expect(page.getByRole("alert")).toContainText("no item has that label");
  await deck.open("/inbox");
  const load = await deck.hold("**/api/plans/*");
  await deck.button("Open the plan").click();
  await expect(deck.button("Save the draft"), "it cannot name the draft that it replaces").toBeDisabled();
  load();
  await expect(page.getByLabel("Items", { exact: true })).toHaveValue("- [ ] Mine (needs: nothing)");
  await page.getByLabel("Items", { exact: true }).fill("- [ ] Mine");
  const save = await deck.hold("**/api/plans/*/draft");
  await deck.button("Save the draft").click();
  await expect(page.getByLabel("Items", { exact: true })).not.toBeEditable();
  save();
  await expect(deck.button("Approve")).toBeEnabled();
  expect(sandbox.read(todoOf("work"))).toBe("- [ ] Old\n");
  await deck.button("Approve").click();
  await expect(deck.row("Mine")).toBeVisible();
  expect(sandbox.read(todoOf("work"))).toBe("- [ ] Old\n\n- [ ] Mine\n");
});

test("a planner's terminal has the keys in its dialog", async ({ sandbox, deck, page }) => {
  await sandbox.start({
    [todoOf("work")]: checklist("Old"),
    [CONFIG]: `agent = "planner"\n${agent("planner", 'echo Trust it?; while read word; do echo "got $word"; done')}`,
  });
  await deck.open("/");
  await deck.button("Plan from a goal").click();
  await page.getByLabel("Goal", { exact: true }).fill("Add users");
  await deck.button("Start planning").click();
  await expect(deck.screen).toContainText("Trust it?");
  await page.keyboard.type("yes\n");
  await expect(deck.screen).toContainText("got yes");
});

test("findings show in a diff that has colour and more context, and the work is tried and reverted", async ({
  sandbox,
  deck,
  page,
}, info) => {
  const critic = `octodeck verdict approve --finding 'sizes.js:20: minor: Name the number.' --finding 'notes.txt: minor: Say more.' Sound work.`;
  const server = `node -e "require('http').createServer((_, out) => out.end('served')).listen(process.env.PORT, '127.0.0.1')"`;
  const todo = checklist(
    "Resize (id: size) `$ sed -i.old s/=.20/=\\ 99/ sizes.js; rm *.old; echo new > notes.txt`",
    "Use it (needs: size)",
  );
  await sandbox.start({
    ...workList(todo, `reviewer = "critic"\ndev = ${JSON.stringify(server)}\n${agent("critic", critic)}`),
    "sizes.js": Array.from({ length: 40 }, (_, index) => `const size${index + 1} = ${index + 1};\n`).join(""),
  });
  const { runId } = await sandbox.solve("work", 0);
  await deck.open(`/review/${runId}`);
  const [verdict, file] = [page.getByRole("region", { name: "Reviewer" }), deck.card("sizes.js")];
  await expect(verdict).toContainText(/critic approves.*Sound work/s);
  await expect(file.locator(".finding")).toContainText("Name the number.");
  await expect(file.locator(".hljs-keyword").first()).toHaveText("const");
  await expect(file).not.toContainText("size1 =");
  await deck.button("Try it").click();
  const link = page.getByRole("link", { name: /^http:..localhost/ });
  expect(
    await (await fetch(`${await link.getAttribute("href")}`.replace("localhost", "127.0.0.1"))).text(),
  ).toBe("served");
  await page.screenshot({ path: info.outputPath("verdict.png") });
  await page.getByRole("navigation", { name: "Changed files" }).getByText("sizes.js").click();
  await page.screenshot({ path: info.outputPath("diff.png") });
  await deck.button("Show 16 more lines").click();
  await deck.button("Show what follows").click();
  await expect(file).toContainText(/size1 = 1;.*size40 = 40;/s);
  await expect(deck.button(/^Show (what|\d)/)).toBeHidden();

  await file.getByRole("button", { name: "Forward" }).click();
  await expect(deck.button("Request changes (1)")).toBeVisible();
  const release = await deck.hold("**/dismiss");
  await file.getByRole("button", { name: "Dismiss" }).click();
  await expect(deck.button("Request changes")).toBeVisible();
  release();
  await expect(verdict).toContainText("dismissed");
  await deck.button("Accept").click();
  await deck.button("Revert").click();
  await page.keyboard.insertText("Too large");
  await deck.submit("Revert");
  await expect(page.getByText("“Use it” (open) depends on it.")).toBeVisible();
  await expect
    .poll(() => sandbox.read(todoOf("work")))
    .toMatch(/^- \[ \] Resize.*\n {2}- Reverted: Too large\n/);
  expect(sandbox.has("notes.txt")).toBe(false);
});
