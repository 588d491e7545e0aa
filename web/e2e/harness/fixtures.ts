import { test as base, expect, type Page } from "@playwright/test";
import { type Files, Sandbox } from "./sandbox";

export { expect };

export const CONFIG = ".octodeck/config.toml";
export const todoOf = (tentacleId: string) => `.octodeck/tentacles/${tentacleId}/todo.md`;
export const contextOf = (tentacleId: string) => `.octodeck/tentacles/${tentacleId}/CONTEXT.md`;
export const checklist = (...items: string[]) => items.map((text) => `- [ ] ${text}\n`).join("");

/** A project with one tentacle, `work`, whose items go to the shell. */
export const workList = (todo: string, config = ""): Files => ({
  [CONFIG]: `agent = "shell"\n${config}`,
  [contextOf("work")]: "# Work\n\nThings to do.\n",
  [todoOf("work")]: todo,
});

/** The same, but its items go to a script, which reports by its exit and has its prompt as `$1`. */
export const customAgent = (todo: string, script: string, config = ""): Files => ({
  ...workList(todo),
  [CONFIG]: `agent = "script"\n${config}\n[agents.script]\ncommand = ${JSON.stringify(["sh", "-c", script, "sh", "{prompt}"])}\n`,
});

/** The page, with names for its parts. */
export class Deck {
  constructor(
    readonly page: Page,
    private readonly sandbox: Sandbox,
  ) {}

  async open(path = "/") {
    await this.page.goto(`${this.sandbox.url}${path}#token=${encodeURIComponent(this.sandbox.token)}`);
    await expect(this.page.getByRole("navigation", { name: "Deck" })).toBeVisible();
  }

  go(view: string) {
    return this.page.getByRole("navigation", { name: "Deck" }).getByRole("link", { name: view }).click();
  }

  card(name: string) {
    return this.page.getByRole("region", { name, exact: true });
  }

  row(text: string) {
    return this.page.locator(".row-item").filter({ has: this.page.getByRole("checkbox", { name: text }) });
  }

  button(name: string | RegExp) {
    return this.page.getByRole("button", { name, exact: true });
  }

  get dialog() {
    return this.page.getByRole("dialog");
  }

  async submit(label: string | RegExp) {
    await this.dialog.getByRole("button", { name: label, exact: true }).click();
    await expect(this.dialog).toBeHidden();
  }

  async choose(menu: ReturnType<Page["locator"]>, entry: string) {
    await menu.click();
    await this.page.getByRole("menuitem", { name: entry }).click();
  }

  /** Keeps the requests that match from the daemon, until what it returns is called. */
  async hold(pattern: string) {
    let release = () => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    await this.page.route(pattern, (route) => released.then(() => route.continue()));
    return release;
  }

  get screen() {
    return this.page.locator(".screen .xterm-rows");
  }

  async typeLine(line: string) {
    await expect(this.page.locator(".screen")).toHaveAttribute("data-state", "live");
    await this.page.keyboard.insertText(line);
    await this.page.keyboard.press("Enter");
  }
}

export const test = base.extend<{ sandbox: Sandbox; deck: Deck }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  sandbox: async ({}, provide) => {
    const sandbox = new Sandbox();
    await provide(sandbox);
    await sandbox.remove();
  },

  /** Whatever a test does, the page must not crash, break its content policy or call another origin. */
  deck: async ({ page, sandbox }, provide) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("console", (message) => {
      if (/Content Security Policy|Trusted/i.test(message.text())) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith(`${sandbox.url}/`)) faults.push(`Requested ${request.url()}`);
    });
    await provide(new Deck(page, sandbox));
    await page.close();
    expect(faults).toEqual([]);
  },
});
