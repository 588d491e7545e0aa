import { FolderX } from "lucide-react";
import { useMemo } from "react";
import { Board } from "../board/Board";
import { Search } from "../board/Search";
import { links, type Route } from "../model/route";
import { useTentacle } from "../state/useTentacles";
import { Link } from "../ui/Link";
import { Empty } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Files } from "./Files";
import { RunHistory } from "./RunHistory";
import { TentacleActions } from "./TentacleActions";

const PARENT = { href: links.board, label: "Board" };
const TABS = [
  ["items", "Items", links.tentacle],
  ["files", "Files", links.files],
  ["runs", "Runs", links.runs],
] as const;

export default function TentaclePage({ tentacleId, tab, file }: Extract<Route, { view: "tentacle" }>) {
  const tentacle = useTentacle(tentacleId);
  const alone = useMemo(() => (tentacle ? [tentacle] : []), [tentacle]);
  if (!tentacle) {
    return (
      <Page title={tentacleId} parent={PARENT}>
        <Empty icon={FolderX} title="There is no such tentacle">
          Its folder may have been renamed or deleted, or be on another branch.
        </Empty>
      </Page>
    );
  }
  return (
    <Page title={tentacle.displayName} parent={PARENT} actions={<TentacleActions tentacle={tentacle} />}>
      <div className="tab-bar">
        <nav className="tabs" aria-label="Tentacle">
          {TABS.map(([name, label, linkTo]) => (
            <Link key={name} href={linkTo(tentacleId)} isCurrent={tab === name}>
              {label}
            </Link>
          ))}
        </nav>
        {tab === "items" && <Search />}
      </div>
      {tab === "items" && <Board tentacles={alone} isAlone />}
      {tab === "files" && <Files tentacle={tentacle} file={file} />}
      {tab === "runs" && <RunHistory tentacleId={tentacleId} />}
    </Page>
  );
}
