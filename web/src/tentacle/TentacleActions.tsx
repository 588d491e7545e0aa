import { FileText, History, Network, Play, Sparkles, Square, SquareTerminal, Trash2 } from "lucide-react";
import type { Tentacle } from "../api/types";
import { openRunList } from "../launch/RunListDialog";
import { openSwarm } from "../launch/SwarmDialog";
import { openNewTerminal } from "../launch/TerminalDialog";
import { links } from "../model/route";
import { canRunAgain, isUnfinished } from "../model/status";
import { openGoal } from "../plan/dialogs";
import { navigate } from "../state/address";
import { useLive } from "../state/live";
import { Button } from "../ui/Button";
import { Menu } from "../ui/Menu";
import { openDeleteTentacle, openStopSwarm } from "./dialogs";

export function TentacleActions({ tentacle }: { tentacle: Tentacle }) {
  const { tentacleId, displayName, todoDone, todoTotal } = tentacle;
  const hasSwarm = useLive((live) =>
    [...live.runs.values()].some((run) => run.tentacleId === tentacleId && run.swarmId && isUnfinished(run)),
  );
  const hasJob = useLive((live) => !canRunAgain(live.jobs.get(tentacleId)));
  const hasWork = todoDone < todoTotal;
  return (
    <>
      <Button icon={Network} disabled={!hasWork || hasSwarm} action={() => openSwarm(tentacleId)}>
        Swarm
      </Button>
      <Button icon={Play} disabled={!hasWork || hasJob} action={() => openRunList(tentacleId)}>
        Run list
      </Button>
      <Menu
        label={`Actions for ${displayName}`}
        entries={[
          { label: "Plan from a goal", icon: Sparkles, action: () => openGoal(tentacleId) },
          { label: "New terminal", icon: SquareTerminal, action: () => openNewTerminal(tentacleId) },
          { label: "Files", icon: FileText, action: () => navigate(links.files(tentacleId)) },
          { label: "Runs", icon: History, action: () => navigate(links.runs(tentacleId)) },
          hasSwarm && {
            label: "Stop the swarm",
            icon: Square,
            isDestructive: true,
            action: () => openStopSwarm(tentacle),
          },
          { label: "Delete", icon: Trash2, isDestructive: true, action: () => openDeleteTentacle(tentacle) },
        ]}
      />
    </>
  );
}
