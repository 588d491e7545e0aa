import { Plus, Sparkles } from "lucide-react";
import { useMemo } from "react";
import type { Tentacle } from "../api/types";
import { progressOf } from "../model/status";
import { openGoal } from "../plan/dialogs";
import { useLive } from "../state/live";
import { useTentacles } from "../state/useTentacles";
import { openNewTentacle } from "../tentacle/dialogs";
import { Button } from "../ui/Button";
import { Page } from "../ui/Page";
import { ProgressLegend } from "../ui/Status";
import { Board } from "./Board";
import { Search } from "./Search";
import { Welcome } from "./Welcome";

function Totals({ tentacles }: { tentacles: Tentacle[] }) {
  const runs = useLive((live) => live.runs);
  return <ProgressLegend progress={useMemo(() => progressOf(tentacles, runs), [tentacles, runs])} />;
}

export function BoardPage() {
  const tentacles = useTentacles();
  if (tentacles.length === 0) {
    return (
      <Page title="Board">
        <Welcome />
      </Page>
    );
  }
  const actions = (
    <>
      <Search />
      <Button kind="plain" icon={Sparkles} label="Plan from a goal" shortcut="p" action={() => openGoal()} />
      <Button
        className="narrow-only"
        kind="plain"
        icon={Plus}
        label="New tentacle"
        action={openNewTentacle}
      />
    </>
  );
  return (
    <Page title="Board" detail={<Totals tentacles={tentacles} />} actions={actions}>
      <Board tentacles={tentacles} />
    </Page>
  );
}
