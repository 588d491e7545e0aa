import { BrushCleaning, LayoutGrid, Plus, SquareTerminal } from "lucide-react";
import { memo, type ReactNode, useLayoutEffect, useMemo, useRef } from "react";
import type { Terminal } from "../api/types";
import { openNewTerminal } from "../launch/TerminalDialog";
import { links } from "../model/route";
import { hasEnded } from "../model/status";
import { navigate } from "../state/address";
import { useLive } from "../state/live";
import { focusKeys, stepKeys, useShortcuts } from "../state/useShortcuts";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { Empty } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Badge, Dot, Elapsed } from "../ui/Status";
import { Inspector } from "./Inspector";
import { LazyPreview, LazyScreen } from "./screens";
import { openPrune, TerminalActions } from "./TerminalActions";
import { type Branch, terminalTree } from "./tree";
import { useDescription } from "./useDescription";

const TreeEntry = memo(({ terminal, depth, isCurrent }: Branch & { isCurrent: boolean }) => {
  const { title, status } = useDescription(terminal);
  return (
    <Link
      className={depth ? "entry nested" : "entry"}
      style={{ marginLeft: Math.min(depth, 4) * 14 }}
      href={links.terminals(terminal.terminalId)}
      isCurrent={isCurrent}
    >
      <Dot status={status} />
      <span className="clip">{title}</span>
      <span className="meta">
        <span>{status.label}</span>
        <span className="clip">{terminal.terminalId}</span>
      </span>
    </Link>
  );
});

const Tile = memo(({ terminal }: { terminal: Terminal }) => {
  const { title, status, run } = useDescription(terminal);
  const { terminalId, agentProvider, startedAt, endedAt, waitingOn, planStep } = terminal;
  const step = waitingOn ?? (run && run.state !== "working" ? run.reason : planStep);
  return (
    <article className={status.tone === "stuck" ? "panel tile urgent" : "panel tile"} aria-label={terminalId}>
      <header>
        <h2 className="clip">
          <Link href={links.terminals(terminalId)}>{title}</Link>
        </h2>
        <Badge status={status} />
      </header>
      <LazyPreview terminal={terminal} />
      <footer className="meta">
        <span>{agentProvider}</span>
        {startedAt && <Elapsed from={startedAt} to={endedAt} />}
        <span className="clip">{step ?? terminalId}</span>
      </footer>
    </article>
  );
});

const NewButton = () => (
  <Button icon={Plus} action={() => openNewTerminal()}>
    New terminal
  </Button>
);

function Grid({ tree }: { tree: Branch[] }) {
  useShortcuts(focusKeys(".tile", "a"));
  if (tree.length === 0) {
    return (
      <Empty icon={SquareTerminal} title="No terminals">
        Solve an item or launch a swarm on the <Link href={links.board}>board</Link>, and each agent shows
        here, live.
      </Empty>
    );
  }
  return (
    <div className="scroller">
      <div className="tiles">
        {tree.map(({ terminal }) => (
          <Tile key={terminal.terminalId} terminal={terminal} />
        ))}
      </div>
    </div>
  );
}

const PARENT = { href: links.terminals(), label: "Terminals" };

function OneTerminal({
  terminal,
  tree,
  children,
}: {
  terminal: Terminal;
  tree: Branch[];
  children: ReactNode;
}) {
  const { title, status, run } = useDescription(terminal);
  // A terminal reached with j or k leaves the keys to the list, or the next j would be typed into it.
  const steppedTo = useRef<string>(undefined);
  useLayoutEffect(() => {
    if (steppedTo.current !== terminal.terminalId) steppedTo.current = undefined;
  }, [terminal.terminalId]);
  useShortcuts(
    stepKeys((by) => {
      steppedTo.current =
        tree[tree.findIndex((branch) => branch.terminal === terminal) + by]?.terminal.terminalId;
      if (steppedTo.current) navigate(links.terminals(steppedTo.current));
    }),
  );
  const actions = <TerminalActions terminal={terminal} run={run} />;
  return (
    <Page title={title} parent={PARENT} detail={<Badge status={status} />} actions={actions}>
      <div className="split has-detail terminals">
        {children}
        <div className="one-terminal">
          <LazyScreen terminal={terminal} takesFocus={steppedTo.current !== terminal.terminalId} />
          <Inspector terminal={terminal} run={run} />
        </div>
      </div>
    </Page>
  );
}

function Gone({ terminalId }: { terminalId: string }) {
  const run = useLive((live) => [...live.runs.values()].findLast((one) => one.terminalId === terminalId));
  return (
    <Empty icon={SquareTerminal} title={`There is no terminal ${terminalId}`}>
      {run ? (
        <>
          Its <Link href={links.review(run.runId)}>run</Link> is{" "}
          {run.state === "review" ? "in review" : run.state}.
        </>
      ) : (
        "It may have been deleted."
      )}
    </Empty>
  );
}

export function TerminalsPage({ terminalId }: { terminalId?: string }) {
  const terminals = useLive((live) => live.terminals);
  const tree = useMemo(() => terminalTree(terminals.values()), [terminals]);
  const terminal = terminals.get(terminalId ?? "");
  const list = tree.length > 0 && (
    <nav className="entries" aria-label="Terminals">
      <Link className="nav-link" href={links.terminals()} isCurrent={!terminalId}>
        <LayoutGrid />
        <span>All terminals</span>
        <span className="count">{tree.length}</span>
      </Link>
      {tree.map((branch) => (
        <TreeEntry key={branch.terminal.terminalId} {...branch} isCurrent={branch.terminal === terminal} />
      ))}
    </nav>
  );
  if (terminal) {
    return (
      <OneTerminal terminal={terminal} tree={tree}>
        {list}
      </OneTerminal>
    );
  }

  const actions = (
    <>
      {tree.some((branch) => hasEnded(branch.terminal)) && (
        <Button kind="quiet" icon={BrushCleaning} action={openPrune}>
          Clear ended
        </Button>
      )}
      <NewButton />
    </>
  );
  return (
    <Page title="Terminals" actions={actions}>
      <div className="split has-detail terminals">
        {list}
        {terminalId ? <Gone terminalId={terminalId} /> : <Grid tree={tree} />}
      </div>
    </Page>
  );
}
