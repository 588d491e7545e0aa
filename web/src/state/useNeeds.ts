import { useMemo } from "react";
import { byUrgency, needsOf } from "../model/attention";
import { useLive } from "./live";
import { useProjects } from "./projects";

/** Those of all projects. */
export function useNeeds() {
  const runs = useLive((live) => live.runs);
  const terminals = useLive((live) => live.terminals);
  const jobs = useLive((live) => live.jobs);
  const tentacles = useLive((live) => live.tentacles);
  const { all, worlds } = useProjects();
  return useMemo(() => {
    const foreign = all.flatMap((project) => {
      const world = worlds[project.id];
      return world
        ? needsOf(world).map((need) => ({ ...need, project, key: `${project.id}:${need.key}` }))
        : [];
    });
    return [...needsOf({ runs, terminals, jobs, tentacles }), ...foreign].sort(byUrgency);
  }, [runs, terminals, jobs, tentacles, all, worlds]);
}
