import { Play } from "lucide-react";
import { lazy, Suspense } from "react";
import { visitedId } from "../api/scope";
import { openDialog } from "../state/dialog";
import { connect, useLive } from "../state/live";
import { startProject } from "../state/projects";
import { Button } from "../ui/Button";

const ProjectsDialog = lazy(() => import("./ProjectsDialog"));

export const openProjects = () =>
  openDialog(
    <Suspense>
      <ProjectsDialog />
    </Suspense>,
  );

/** Shown while the project on show is another daemon's, and that one is stopped. */
export function StartVisited() {
  const isStopped = useLive((live) => live.refusal?.code === "project_stopped");
  const start = () => startProject(decodeURIComponent(visitedId ?? "")).then(() => connect());
  return (
    isStopped && (
      <Button kind="primary" icon={Play} action={start}>
        Start it
      </Button>
    )
  );
}
