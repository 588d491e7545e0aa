import { Compass } from "lucide-react";
import { Fragment, lazy, useEffect } from "react";
import { BoardPage } from "../board/BoardPage";
import { InboxPage } from "../inbox/InboxPage";
import { Notifier } from "../inbox/notifications";
import { links, type Route } from "../model/route";
import { useRoute } from "../state/address";
import { useDialog } from "../state/dialog";
import { useLive } from "../state/live";
import { followProjects } from "../state/projects";
import { useShortcuts } from "../state/useShortcuts";
import { TerminalsPage } from "../terminals/TerminalsPage";
import { Boundary } from "../ui/Boundary";
import { Link } from "../ui/Link";
import { Empty } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Banners } from "./Banners";
import { GLOBAL_SHORTCUTS } from "./commands";
import { Gate } from "./Gate";
import { Sidebar } from "./Sidebar";
import { Toasts } from "./Toasts";

const DigestPage = lazy(() => import("../record/DigestPage"));
const ReviewPage = lazy(() => import("../review/ReviewPage"));
const TentaclePage = lazy(() => import("../tentacle/TentaclePage"));

function View({ route }: { route: Route }) {
  switch (route.view) {
    case "board":
      return <BoardPage />;
    case "inbox":
      return <InboxPage />;
    case "digest":
      return <DigestPage />;
    case "terminals":
      return <TerminalsPage terminalId={route.terminalId} />;
    case "review":
      return <ReviewPage runId={route.runId} />;
    case "tentacle":
      return <TentaclePage key={route.tentacleId} {...route} />;
    case "unknown":
      return (
        <Page title="Not found">
          <Empty icon={Compass} title="There is no such page">
            Go back to the <Link href={links.board}>board</Link>.
          </Empty>
        </Page>
      );
  }
}

function OpenDialog() {
  const { dialog, serial } = useDialog();
  return <Fragment key={serial}>{dialog}</Fragment>;
}

function Deck() {
  const route = useRoute();
  useShortcuts(GLOBAL_SHORTCUTS);
  useEffect(followProjects, []);
  return (
    <div className="deck">
      <Sidebar route={route} />
      <main id="main" tabIndex={-1}>
        <Banners />
        <Boundary key={route.view}>
          <View route={route} />
        </Boundary>
      </main>
      <OpenDialog />
      <Toasts />
      <Notifier />
    </div>
  );
}

export function App() {
  const isInside = useLive((live) => live.epoch > 0 && live.connection !== "unauthorized");
  return isInside ? <Deck /> : <Gate />;
}
