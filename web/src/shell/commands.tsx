import {
  Circle,
  CircleCheck,
  FileText,
  Folder,
  FolderPlus,
  GitPullRequestArrow,
  Keyboard,
  Network,
  Play,
  Sparkles,
  SquareTerminal,
  SunMoon,
} from "lucide-react";
import { showItem } from "../board/cursor";
import { outlineOf, wordsAround } from "../board/outline";
import { openRunList } from "../launch/RunListDialog";
import { openSwarm } from "../launch/SwarmDialog";
import { openNewTerminal } from "../launch/TerminalDialog";
import { titleOf } from "../model/format";
import { links } from "../model/route";
import type { World } from "../model/world";
import { openGoal } from "../plan/dialogs";
import { navigate } from "../state/address";
import { openDialog } from "../state/dialog";
import { useLive } from "../state/live";
import type { Shortcuts } from "../state/useShortcuts";
import { openNewTentacle } from "../tentacle/dialogs";
import { openHelp } from "./Help";
import { type Command, Palette } from "./Palette";
import { openProjects } from "./projects";
import { setTheme, THEMES } from "./theme";
import { VIEWS } from "./views";

const FIXED: Command[] = [
  ...VIEWS.map(({ label, icon, href, shortcut }) => ({
    label: `Go to ${label}`,
    icon,
    shortcut,
    action: () => navigate(href),
  })),
  { label: "New tentacle", icon: FolderPlus, shortcut: "c", action: openNewTentacle },
  { label: "Plan from a goal", icon: Sparkles, shortcut: "p", action: () => openGoal() },
  { label: "New terminal", icon: SquareTerminal, shortcut: "t", action: () => openNewTerminal() },
  { label: "Switch project", icon: Folder, shortcut: "o", action: openProjects },
  { label: "Keyboard shortcuts", icon: Keyboard, shortcut: "?", action: openHelp },
];

function* commandsIn({ tentacles, terminals, runs }: World): Generator<Command> {
  yield* FIXED;
  for (const { tentacleId, displayName: label } of tentacles.values()) {
    yield { label, detail: "Tentacle", icon: Folder, action: () => navigate(links.tentacle(tentacleId)) };
  }
  for (const { runId, itemText, state } of runs.values()) {
    const action = () => navigate(links.review(runId));
    if (state === "review")
      yield { label: titleOf(itemText), detail: "Review", icon: GitPullRequestArrow, action };
  }
  for (const { terminalId, tentacleName: detail } of terminals.values()) {
    const action = () => navigate(links.terminals(terminalId));
    yield { label: terminalId, detail, keywords: "Terminal", icon: SquareTerminal, action };
  }
  for (const { tentacleId, displayName: detail } of tentacles.values()) {
    yield { label: "Launch a swarm", detail, icon: Network, action: () => openSwarm(tentacleId) };
    yield { label: "Run the whole list", detail, icon: Play, action: () => openRunList(tentacleId) };
  }
  for (const theme of THEMES)
    yield { label: `Use the ${theme} theme`, icon: SunMoon, action: () => setTheme(theme) };
  for (const tentacle of tentacles.values()) {
    const { tentacleId, displayName: detail, vaultFiles } = tentacle;
    for (const entry of outlineOf(tentacle)) {
      if (!entry.item) continue;
      const { id, text, done } = entry.item;
      const icon = done ? CircleCheck : Circle;
      yield {
        label: text,
        detail,
        keywords: wordsAround(entry),
        icon,
        action: () => showItem(tentacleId, id),
      };
    }
    for (const label of vaultFiles)
      yield { label, detail, icon: FileText, action: () => navigate(links.files(tentacleId, label)) };
  }
}

export const openPalette = () => openDialog(<Palette commands={[...commandsIn(useLive.getState())]} />);

export const GLOBAL_SHORTCUTS: Shortcuts = {
  "Mod+k": openPalette,
  ...Object.fromEntries(FIXED.map(({ shortcut, action }) => [shortcut, action])),
};
