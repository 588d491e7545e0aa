import type { Screen } from "../src/api/types";
import { checklist, expect, test, workList } from "./harness/fixtures";

test.beforeEach(async ({ sandbox, deck }) => {
  await sandbox.start(workList(checklist("Nothing")));
  await deck.open();
  await deck.choose(deck.button("Actions for Work"), "New terminal");
  await deck.dialog.getByLabel("Name").fill("Scratch");
  await deck.submit("Start terminal");
});

test("a free terminal types, fits, finds, copies, pastes and opens links", async ({
  sandbox,
  deck,
  page,
  context,
}) => {
  await deck.typeLine('echo "in $(basename "$OCTODECK_TENTACLE_DIR") ─日本語🐙"');
  await expect(deck.screen).toContainText("in work ─日本語🐙");

  const columns = async () =>
    (await sandbox.request<Screen>("GET", `/api/terminals/${page.url().split("/").at(-1)}/screen`)).cols;
  await page.setViewportSize({ width: 600, height: 800 });
  await expect.poll(columns).toBeLessThan(80);
  await page.setViewportSize({ width: 1900, height: 900 });
  await expect.poll(columns).toBeGreaterThan(125);

  await deck.typeLine("echo needle$((40 + 2)); seq 500");
  await expect(deck.screen).toContainText("500");
  await expect(deck.screen).toContainText("499");
  await page.keyboard.press("Control+Shift+F");
  await page.getByRole("textbox", { name: "Find in the terminal" }).fill("needle42");
  await expect(page.getByText("1 of 1")).toBeVisible();
  await expect(deck.screen).toContainText("needle42");
  await page.keyboard.press("Escape");

  await page.keyboard.press("Control+Shift+C");
  await page.keyboard.insertText("echo pasted-");
  await page.keyboard.press("Control+Shift+V");
  await page.keyboard.insertText(" | tr a-z A-Z");
  await page.keyboard.press("Enter");
  await expect(deck.screen).toContainText("PASTED-NEEDLE42");

  await deck.typeLine(`printf '%s/api/health\\n' ${sandbox.url}`);
  const line = deck.screen.locator("> div", { hasText: `${sandbox.url}/api/health` });
  await expect(line).toBeVisible();
  const { x = 0, y = 0 } = (await line.boundingBox()) ?? {};
  await page.mouse.move(x + 60, y + 8);
  await expect(page.locator(".xterm-cursor-pointer")).toBeVisible();
  const [opened] = await Promise.all([context.waitForEvent("page"), page.mouse.click(x + 60, y + 8)]);
  await expect(opened).toHaveURL(`${sandbox.url}/api/health`);

  await page.keyboard.press("Control+]");
  await page.keyboard.press("?");
  await expect(deck.dialog).toContainText("Keyboard shortcuts");
  await page.keyboard.press("Escape");
  await expect(deck.dialog).toBeHidden();
  await page.keyboard.press("t");
  await deck.submit("Start terminal");
  await deck.typeLine("echo second$((1 + 1))");
  await expect(deck.screen).toContainText("second2");
});

test("previews are live, and terminals can be renamed, stopped and cleared", async ({
  sandbox,
  deck,
  page,
}) => {
  await deck.typeLine("until [ -e go ]; do sleep 0.1; done; echo later$((1 + 1))");
  await deck.choose(deck.button("Terminal actions"), "Rename");
  await deck.dialog.getByLabel("Name").fill("Renamed");
  await deck.submit("Rename");
  await page.getByRole("link", { name: "All terminals" }).click();
  const tile = page.getByRole("article");
  await expect(tile).toContainText("until [ -e go ]");
  sandbox.write("go", "");
  await expect(tile).toContainText("later2");

  await tile.getByRole("link", { name: "Renamed" }).click();
  await deck.choose(deck.button("Terminal actions"), "Kill");
  await expect(page.locator(".screen")).toHaveAttribute("data-state", "ended");
  await page.reload();
  await expect(deck.screen).toContainText("later2");
  await page.goBack();
  await deck.button("Clear ended").click();
  await expect(deck.dialog.getByRole("listitem")).toHaveText([/Renamed/]);
  await deck.submit("Clear");
  await expect(page.getByText("No terminals")).toBeVisible();
});

test("a flood leaves the page usable, and Ctrl-C ends it", async ({ deck, page }) => {
  await deck.typeLine("yes flooding-the-page-with-a-long-line-of-text");
  await expect(deck.screen).toContainText(/(flooding-the-page.*){5}/);
  await page.getByRole("link", { name: "All terminals" }).click();
  await expect(page.getByRole("article")).toContainText("flooding-the-page");
  await page.keyboard.press("Control+k");
  await page.keyboard.type("terminal-1");
  await page.keyboard.press("Enter");

  await expect(deck.screen).toContainText("flooding-the-page");
  await page.keyboard.press("Control+c");
  await expect(deck.screen, "the prompt is back").toContainText(/[#$]/);
  await deck.typeLine("echo calm$((1 + 1))");
  await expect(deck.screen).toContainText("calm2");
});

test("a terminal and a draft outlast a crash of the daemon, with no reload", async ({
  sandbox,
  deck,
  page,
}) => {
  await deck.typeLine("word=before; echo $word-the-crash");
  await expect(deck.screen).toContainText("before-the-crash");
  const draft = page.getByRole("textbox", { name: /^Message to/ });
  await draft.fill("Half a thought");
  let loads = 0;
  page.on("load", () => loads++);

  await sandbox.crash();
  await expect(page.getByText("Offline. Reconnecting…")).toBeVisible();
  await deck.button("Send").click();
  await expect(page.getByRole("alert")).toContainText("The daemon cannot be reached. Start it again");
  sandbox.write(".octodeck/tentacles/later/todo.md", checklist("Made while it was down"));
  await sandbox.restart();
  await expect(page.getByText("Offline. Reconnecting…")).toBeHidden();

  await expect(draft).toHaveValue("Half a thought");
  await page.locator(".screen").click();
  await deck.typeLine("echo $word-and-after");
  await expect(deck.screen).toContainText("before-and-after");
  expect((await deck.screen.textContent())?.match(/before-the-crash/g)).toHaveLength(1);
  await deck.go("Board");
  await expect(deck.row("Made while it was down")).toBeVisible();
  expect(loads).toBe(0);
});

test("touch arrows and mouse clicks come in the form that the program asked for", async ({ deck, page }) => {
  const readBytes = (modes: string, count: number) =>
    deck.typeLine(
      `clear; stty raw -echo; printf '${modes}rea%s' dy${count}; head -c ${count} | od -An -tx1; stty sane`,
    );
  await page.setViewportSize({ width: 1900, height: 900 });
  await expect.poll(async () => (await deck.screen.boundingBox())?.width).toBeGreaterThan(1000);
  await readBytes("\\033[?1000h", 6);
  await expect(deck.screen).toContainText("ready6");
  // From column 96 on, the report is not valid UTF-8.
  const box = await deck.screen.boundingBox();
  await page.mouse.move((box?.x ?? 0) + (box?.width ?? 0) - 10, (box?.y ?? 0) + 70);
  await page.mouse.down();
  await expect(deck.screen).toContainText(/1b 5b 4d 20 [89a-f]\w 2\w/);

  await readBytes("\\033[?1000l\\033[?1h", 3);
  await expect(deck.screen).toContainText("ready3");
  await page.mouse.up();
  await page.setViewportSize({ width: 390, height: 800 });
  await deck.button("↓").click();
  await expect(deck.screen).toContainText("1b 4f 42");
});

test("a draft outlives its tab, and does not pass to a terminal that reuses the id", async ({
  sandbox,
  page,
  context,
}) => {
  const draft = (tab = page) => tab.getByRole("textbox", { name: "Message to terminal-1" });
  await expect(draft()).toBeVisible();
  const other = await context.newPage();
  await other.goto(page.url());
  await draft(other).fill("Half a thought");
  await other.close();
  await expect(draft()).toHaveValue("Half a thought");
  await page.reload();
  await expect(draft()).toHaveValue("Half a thought");

  await sandbox.request("DELETE", "/api/terminals/terminal-1");
  await sandbox.request("POST", "/api/terminals", { terminalId: "terminal-1", agentProvider: "shell" });
  await expect(draft()).toHaveValue("");
});

test("a screen that loads late leaves the keys to a message that is being typed", async ({ deck, page }) => {
  const release = await deck.hold("**/assets/Screen-*.js");
  await page.reload({ waitUntil: "commit" });
  const draft = page.getByRole("textbox", { name: "Message to terminal-1" });
  await draft.pressSequentially("Do not ");
  release();
  await expect(page.locator(".screen")).toHaveAttribute("data-state", "live");
  await page.keyboard.type("reboot");
  await expect(draft).toHaveValue("Do not reboot");
});

test("a terminal has the keys when it is opened, but not when j steps to it", async ({
  sandbox,
  deck,
  page,
}) => {
  await sandbox.request("POST", "/api/terminals", { name: "Second", agentProvider: "shell" });
  const input = (id: string) => page.getByRole("region", { name: `Terminal ${id}` }).getByRole("textbox");
  const entry = (name: string) =>
    page.getByRole("navigation", { name: "Terminals" }).getByRole("link", { name });
  await expect(entry("Second")).toBeVisible();
  await expect(input("terminal-1")).toBeFocused();
  await page.keyboard.press("Control+]");
  await page.keyboard.press("j");
  await expect(input("terminal-2")).toBeAttached();
  await expect(input("terminal-2")).not.toBeFocused();

  await page.keyboard.press("Control+k");
  await deck.dialog.getByRole("combobox").fill("Scratch");
  await page.keyboard.press("Enter");
  await expect(input("terminal-1")).toBeFocused();
  await entry("Second").click();
  await expect(input("terminal-2")).toBeFocused();
});

test("leaving the page asks first when storage has refused a draft", async ({ page }) => {
  await page.evaluate(() => {
    for (let size = 1 << 23; size > 0; size >>= 1) {
      try {
        localStorage.setItem(`${size}`, "x".repeat(size));
      } catch {}
    }
  });
  await page.getByRole("textbox", { name: /^Message to/ }).fill("Half a thought");
  const asked = page.waitForEvent("dialog");
  await page.evaluate(() => void setTimeout(() => location.reload()));
  const question = await asked;
  expect(question.type()).toBe("beforeunload");
  await question.dismiss();
});

test("keys typed for a box that has closed are no shortcuts", async ({ sandbox, deck, page }) => {
  await page.getByRole("textbox", { name: /^Message to/ }).pressSequentially("Please ");
  await sandbox.request("DELETE", "/api/terminals/terminal-1");
  await expect(page.getByText("There is no terminal")).toBeVisible();
  await page.keyboard.type("check");
  await expect(page.getByText("The box that you typed in has closed")).toBeVisible();
  await expect(deck.dialog).toBeHidden();
  await page.keyboard.press("Escape");
  await page.keyboard.press("c");
  await expect(deck.dialog).toContainText("New tentacle");
});
