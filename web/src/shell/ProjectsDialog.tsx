import { Play } from "lucide-react";
import { useEffect } from "react";
import type { ProjectListing } from "../api/types";
import { needsOf } from "../model/attention";
import { useLive } from "../state/live";
import { boardOf, isOnShow, refreshProjects, startProject, useProjects } from "../state/projects";
import { attempt } from "../state/toasts";
import { Button } from "../ui/Button";
import { DialogHeader, Modal } from "../ui/Dialog";

function Counts({ project }: { project: ProjectListing }) {
  const [own, other] = [useLive(), useProjects(({ worlds }) => worlds[project.id])];
  const world = isOnShow(project) ? own : other;
  if (!world) return null;
  const needs = needsOf(world).length;
  const working = [...world.runs.values()].filter((run) => run.state === "working").length;
  const sum = (key: "todoDone" | "todoTotal") =>
    [...world.tentacles.values()].reduce((total, tentacle) => total + tentacle[key], 0);
  return (
    <span className="meta">
      {needs > 0 && <span className="stuck">{needs === 1 ? "1 needs you" : `${needs} need you`}</span>}
      {working > 0 && <span>{working} working</span>}
      <span>
        {sum("todoDone")}/{sum("todoTotal")} done
      </span>
    </span>
  );
}

function Entry({ project }: { project: ProjectListing }) {
  const { id, name, path, running } = project;
  return (
    <li aria-label={name}>
      <div>
        {running ? (
          <a href={boardOf(project)} aria-current={isOnShow(project) ? "page" : undefined}>
            {name}
          </a>
        ) : (
          <strong>{name}</strong>
        )}
        <small className="clip" title={path}>
          {path}
        </small>
      </div>
      {running ? (
        <Counts project={project} />
      ) : (
        <span className="meta">
          Stopped
          <Button icon={Play} action={() => startProject(id)}>
            Start
          </Button>
        </span>
      )}
    </li>
  );
}

export default function ProjectsDialog() {
  const all = useProjects((projects) => projects.all);
  useEffect(() => void attempt(refreshProjects), []);
  return (
    <Modal label="Projects">
      <DialogHeader title="Projects" />
      <div className="dialog-body">
        <ul className="projects">
          {all.map((project) => (
            <Entry key={project.id} project={project} />
          ))}
        </ul>
        <p className="muted">
          A project joins the list once you have run <code>octodeck</code> in its folder.
        </p>
      </div>
    </Modal>
  );
}
