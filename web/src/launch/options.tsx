import { useState } from "react";
import type { Project, WorkspaceMode } from "../api/types";
import { usePreference } from "../state/kept";
import { useLive } from "../state/live";
import { Select, TextField } from "../ui/Fields";
import { Notice } from "../ui/Notice";

const installed = (project?: Project) =>
  project?.agents.filter((agent) => agent.available).map(({ name }) => name) ?? [];

/** An installed agent that takes a prompt; the default one if it does. */
export function useCodingAgent(): string | undefined {
  const project = useLive((live) => live.project);
  const names = installed(project).filter((name) => name !== "shell");
  return names.find((name) => name === project?.defaultAgent) ?? names[0];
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

const MODE_HINTS: Record<WorkspaceMode, string> = {
  worktree: "A branch and checkout of its own.",
  shared: "Edits your working files directly.",
};

/**
 * Who does the work and where: the form's fields, and the request that they amount to.
 * The choices are remembered for the next launch of the same `kind`.
 */
export function useWorkOptions(kind: "solve" | "swarm" | "list" | "terminal") {
  const project = useLive((live) => live.project);
  const [lastAgent, setAgent] = usePreference<string>(`agent:${kind}:${project?.root}`);
  const [lastMode, setMode] = usePreference<WorkspaceMode>(`mode:${kind}`);
  const [base, setBase] = useState("");
  const [runner, setRunner] = useState("");

  const names = installed(project);
  const agent = (lastAgent && names.includes(lastAgent) ? lastAgent : project?.defaultAgent) ?? names[0];
  const hasGit = project?.isGitRepository ?? false;
  const usualMode = kind === "swarm" ? "worktree" : "shared";
  const mode: WorkspaceMode = kind === "list" ? "worktree" : hasGit ? (lastMode ?? usualMode) : "shared";
  const hasBranch = mode === "worktree" && kind !== "terminal";

  const agents = project?.agents.map(({ name, available }) => ({
    value: name,
    label: available ? name : `${name} (not installed)`,
    disabled: !available,
  }));
  const fields = (
    <>
      <Select
        label="Agent"
        hint={agent === "shell" && (kind === "terminal" ? "Your own shell." : "Runs the item's $ command.")}
        value={agent ?? ""}
        onChange={setAgent}
        options={agents ?? []}
      />
      {kind !== "list" && (
        <Select<WorkspaceMode>
          label="Workspace"
          hint={hasGit ? MODE_HINTS[mode] : "Worktrees need a git repository."}
          value={mode}
          onChange={setMode}
          options={[
            { value: "worktree", label: "Worktree", disabled: !hasGit },
            { value: "shared", label: "Shared" },
          ]}
        />
      )}
      {hasBranch && (
        <TextField
          label="Base branch"
          hint="Accepted work is merged here."
          placeholder={project?.branch}
          value={base}
          onChange={setBase}
        />
      )}
      {hasBranch && Boolean(project?.runners.length) && (
        <Select
          label="Runner"
          value={runner}
          onChange={setRunner}
          options={["", ...(project?.runners ?? [])].map((name) => ({
            value: name,
            label: name || "Default",
          }))}
        />
      )}
    </>
  );

  const where = hasBranch ? { base: base.trim() || undefined, runner: runner || undefined } : {};
  return {
    fields,
    notice: project?.defaultAgent === undefined && <NoAgentNotice />,
    request: { agentProvider: agent, ...where },
    workspaceMode: mode,
  };
}
