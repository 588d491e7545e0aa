import { ChevronsUpDown, GitBranch, Keyboard, Monitor, Moon, Plus, Search, Sun } from "lucide-react";
import { memo } from "react";
import { links, type Route } from "../model/route";
import { isRunning } from "../model/status";
import { usePreference } from "../state/kept";
import { useLive } from "../state/live";
import { useNeeds } from "../state/useNeeds";
import { MOD } from "../state/useShortcuts";
import { useTentacles } from "../state/useTentacles";
import { openNewTentacle } from "../tentacle/dialogs";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { openPalette } from "./commands";
import { openHelp } from "./Help";
import { openProjects } from "./projects";
import { setTheme, THEMES, type Theme } from "./theme";
import { VIEWS } from "./views";

function Views({ route }: { route: Route }) {
  const counts = {
    board: 0,
    digest: 0,
    inbox: useNeeds().length,
    terminals: useLive((live) => [...live.terminals.values()].filter(isRunning).length),
    review: useLive((live) => [...live.runs.values()].filter((run) => run.state === "review").length),
  };
  return (
    <div className="views">
      {VIEWS.map(({ view, label, icon: Icon, href }) => (
        <Link key={view} href={href} className="nav-link" isCurrent={route.view === view}>
          <Icon />
          <span>{label}</span>
          {counts[view] > 0 && (
            <span className={view === "inbox" ? "count urgent" : "count"}>{counts[view]}</span>
          )}
        </Link>
      ))}
      <button type="button" className="nav-link narrow-only" onClick={openPalette}>
        <Search />
        <span>Search</span>
      </button>
    </div>
  );
}

interface TentacleLinkProps {
  id: string;
  name: string;
  done: number;
  total: number;
  isCurrent: boolean;
}

const TentacleLink = memo(({ id, name, done, total, isCurrent }: TentacleLinkProps) => (
  <Link href={links.tentacle(id)} className="nav-link" isCurrent={isCurrent}>
    <svg className="ring" viewBox="0 0 16 16" aria-hidden="true">
      <circle cx="8" cy="8" r="5.5" />
      <circle cx="8" cy="8" r="5.5" pathLength={total || 1} strokeDasharray={`${done} ${total || 1}`} />
    </svg>
    <span>{name}</span>
    <span className="count">
      {done}/{total}
    </span>
  </Link>
));

function Tentacles({ route }: { route: Route }) {
  return (
    <div className="sidebar-tentacles">
      <div className="sidebar-heading">
        Tentacles
        <Button icon={Plus} label="New tentacle" shortcut="c" action={openNewTentacle} />
      </div>
      {useTentacles().map(({ tentacleId, displayName, todoDone, todoTotal }) => (
        <TentacleLink
          key={tentacleId}
          id={tentacleId}
          name={displayName}
          done={todoDone}
          total={todoTotal}
          isCurrent={route.view === "tentacle" && route.tentacleId === tentacleId}
        />
      ))}
    </div>
  );
}

function ThemeButton() {
  const [theme = "system"] = usePreference<Theme>("theme");
  const next = THEMES[THEMES.indexOf(theme) + 1] ?? "system";
  const icon = { system: Monitor, light: Sun, dark: Moon }[theme];
  return <Button icon={icon} label={`Theme: ${theme}. Change to ${next}`} action={() => setTheme(next)} />;
}

export function Sidebar({ route }: { route: Route }) {
  const project = useLive((live) => live.project);
  return (
    <nav className="sidebar" aria-label="Deck">
      <Button className="skip" action={() => document.getElementById("main")?.focus()}>
        Skip to the content
      </Button>
      <div className="project" title={project?.root}>
        <img src="/logo.svg" alt="" width={28} height={28} />
        <div>
          <strong>{project?.name}</strong>
          {project?.branch && (
            <small>
              <GitBranch />
              {project.branch}
            </small>
          )}
        </div>
        <Button icon={ChevronsUpDown} label="Switch project" shortcut="o" action={openProjects} />
      </div>
      <Button className="palette-button" icon={Search} shortcut={`${MOD} K`} action={openPalette}>
        Search
      </Button>
      <Views route={route} />
      <Tentacles route={route} />
      <div className="sidebar-footer">
        <small>Octodeck {project?.version}</small>
        <ThemeButton />
        <Button icon={Keyboard} label="Keyboard shortcuts" shortcut="?" action={openHelp} />
      </div>
    </nav>
  );
}
