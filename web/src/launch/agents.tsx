// The agents to choose from, and the settings that a tentacle's work starts with.
import type { Project } from "../api/types";
import { useLive } from "../state/live";
import { Notice } from "../ui/Notice";

export const installed = (project?: Project) =>
  project?.agents.filter((agent) => agent.available).map(({ name }) => name) ?? [];

/** `shell` only runs an item's command, so it can neither plan nor review. */
export const agentChoices = (project?: Project, { canThink = false } = {}) =>
  (project?.agents ?? [])
    .filter(({ name }) => !canThink || name !== "shell")
    .map(({ name, available }) => ({
      value: name,
      label: available ? name : `${name} (not installed)`,
      disabled: !available,
    }));

/** Those of the tentacle's own table, if it has one. */
export function settingsOf(project: Project | undefined, tentacleId?: string) {
  const area = project?.areas.find((area) => area.tentacleId === tentacleId);
  const { check, setup, reviewer, dev } = area ?? project ?? {};
  return { agent: area?.agent ?? project?.defaultAgent, check, setup, reviewer, dev };
}

/** An installed agent that takes a prompt; the default one if it does. */
export function useCodingAgent(tentacleId?: string): string | undefined {
  const project = useLive((live) => live.project);
  const names = installed(project).filter((name) => name !== "shell");
  return names.find((name) => name === settingsOf(project, tentacleId).agent) ?? names[0];
}

export function NoAgentNotice() {
  if (useCodingAgent()) return null;
  return (
    <Notice kind="warning">
      <strong>No coding agent is on the daemon's PATH.</strong> Install Claude Code, Codex, OpenCode or Gemini
      CLI, or name your own in <code>.octodeck/config.toml</code>; <code>octodeck doctor</code> checks it.
      Until then, <code>shell</code> runs items that hold a command, such as <code>`$ cargo fmt`</code>.
    </Notice>
  );
}
