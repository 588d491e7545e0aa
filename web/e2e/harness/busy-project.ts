import type { Run } from "../../src/api/types";
import { CONFIG, checklist, contextOf, type Deck, expect, todoOf } from "./fixtures";
import type { Sandbox } from "./sandbox";

const SITE = `# Todo

## Pages

- [x] Sketch the layout
- [ ] Write a **size** label for each species
  Use the unit that \`data/species.csv\` has.
- [ ] Choose the units for the size chart
- [ ] Redraw the map of the oceans
  - [x] Pacific
  - [ ] Atlantic
- [?] Is a glossary needed

## Release

- [ ] Deploy a preview of the site
- [ ] Import the 2019 survey
- [ ]* Add a dark theme
`;

const DATA = checklist(
  "Sort the species `$ sort -o species.txt species.txt`",
  "Rename the giant octopus `$ sed -i s/Giant/Pacific/ species.txt`",
  "Validate the sizes `$ echo 'size of Mimic is not a number' >&2; exit 3`",
  "Count the species `$ wc -l species.txt | tee count.txt`",
);

/** Serves a project with a run in every state that needs a person, and gives the one with a diff to review. */
export async function startBusyProject(sandbox: Sandbox, deck: Deck): Promise<string> {
  sandbox.installStandInAgent();
  await sandbox.start({
    [CONFIG]: 'check = "echo 4 species checked"\nmax_attempts = 1\n',
    [contextOf("site")]:
      "# Site\n\nThe pages of the field guide.\n\n## Constraints\n\n- Plain HTML, with no build step\n",
    [todoOf("site")]: SITE,
    [contextOf("data")]: "# Data\n\nThe list of species.\n",
    [todoOf("data")]: DATA,
    "species.txt": "Mimic\nGiant\nDumbo\nBlue-ringed\n",
  });
  const { runId } = await sandbox.solve("site", 1);
  for (const index of [2, 3, 6, 7]) await sandbox.solve("site", index);
  await sandbox.request("POST", "/api/deck/tentacles/data/swarm", { agentProvider: "shell" });
  await deck.open("/inbox");
  await expect(deck.card("Ready for review").getByRole("article")).toHaveCount(4);
  await expect(deck.page.getByRole("article")).toHaveCount(8);

  const runs = await sandbox.request<Run[]>("GET", "/api/runs");
  await sandbox.request(
    "POST",
    `/api/runs/${runs.find((run) => run.itemText.startsWith("Count"))?.runId}/accept`,
  );
  await expect(deck.page).toHaveTitle(/^\(7\)/);
  return runId;
}

export interface Stop {
  name: string;
  path: string;
  /** Text that shows once the view has all its data. */
  shows: string | RegExp;
  /** A key that opens a dialog over the view. */
  key?: string;
}

/** Every view and dialog of the busy project. */
export const tour = (runId: string): Stop[] => [
  { name: "board", path: "/", shows: "Sort the species" },
  { name: "inbox", path: "/inbox", shows: "npm run deploy" },
  { name: "terminals", path: "/terminals", shows: "Read the context" },
  { name: "terminal", path: "/terminals/site-todo-6", shows: "Run this command?" },
  { name: "review", path: `/review/${runId}`, shows: "export function label" },
  { name: "tentacle", path: "/tentacles/site", shows: "Sketch the layout" },
  { name: "files", path: "/tentacles/site/files", shows: "Plain HTML" },
  { name: "runs", path: "/tentacles/data/runs", shows: "1 of 4 runs accepted" },
  { name: "swarm", path: "/tentacles/site", key: "w", shows: /\d+ deferred/ },
  { name: "run-list", path: "/tentacles/site", key: "r", shows: "Pace" },
  { name: "palette", path: "/", key: "Control+k", shows: "Go to Board" },
  { name: "help", path: "/", key: "?", shows: "Tick or untick" },
];

export async function visit(deck: Deck, { path, key, shows }: Stop) {
  await deck.page.goto("about:blank");
  await deck.open(path);
  if (key) {
    // A view that is still loading has no keys.
    await expect(deck.row("Choose the units")).toBeVisible();
    await deck.page.keyboard.press(key);
  }
  await expect(deck.page.getByText(shows).first()).toBeAttached();
}

export const LOOKS = {
  light: { colorScheme: "light", width: 1440, height: 900 },
  dark: { colorScheme: "dark", width: 1440, height: 900 },
  narrow: { colorScheme: "light", width: 390, height: 800 },
} as const;

export async function wear({ page }: Deck, { colorScheme, ...size }: (typeof LOOKS)[keyof typeof LOOKS]) {
  await page.emulateMedia({ colorScheme });
  await page.setViewportSize(size);
}
