import { useEffect, useId, useState } from "react";
import type { Job, Permissions, Project, Terms, WorkspaceMode } from "../api/types";
import { usePreference } from "../state/kept";
import { refreshProject, useLive } from "../state/live";
import { attempt } from "../state/toasts";
import { Button } from "../ui/Button";
import { Field, Select, TextArea, TextField } from "../ui/Fields";
import { Notice, Sentence } from "../ui/Notice";
import { TermsLine } from "../ui/TermsLine";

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

const PERMISSION_HINTS: Record<Permissions, string> = {
  ask: "The agent asks before edits and commands.",
  edits: "The agent asks before commands.",
  all: "The agent never asks.",
};

function BaseField({ value, onChange }: { value: string; onChange: (base: string) => void }) {
  const project = useLive((live) => live.project);
  const listId = useId();
  const isNew = value.trim() !== "" && !project?.branches.includes(value.trim());
  return (
    <>
      <TextField
        label="Base branch"
        hint={isNew ? "There is no such branch yet." : "Accepted work is merged here."}
        placeholder={project?.branch}
        list={listId}
        {...{ value, onChange }}
      />
      <datalist id={listId}>
        {project?.branches.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

/** The check and the permissions. Only what the person changes is sent; the rest is up to the settings. */
function useTerms(agent: string | undefined, last?: Terms) {
  const project = useLive((live) => live.project);
  const [check, setCheck] = useState<string>();
  const [permissions, setPermissions] = useState<Permissions>();
  const shownCheck = check ?? project?.check ?? "";
  const shownPermissions = permissions ?? ((project?.permissions ?? "ask") as Permissions);
  const after = project?.setup ? `, after \`${project.setup}\`` : "";
  const fields = (
    <>
      <Field label="Check" hint={<Sentence text={`A command that the work must pass${after}.`} />}>
        {(control) => (
          <TextArea
            {...control}
            placeholder="None"
            spellCheck={false}
            value={shownCheck}
            onChange={setCheck}
          />
        )}
      </Field>
      {agent !== "shell" && (
        <Select
          label="Permissions"
          hint={PERMISSION_HINTS[shownPermissions]}
          value={shownPermissions}
          onChange={setPermissions}
          options={(["ask", "edits", "all"] as const).map((value) => ({ value, label: value }))}
        />
      )}
    </>
  );
  const hasOtherCheck = last !== undefined && (last.check ?? "") !== shownCheck.trim();
  const takeLast = () => {
    setCheck(last?.check ?? "");
    setPermissions(last?.permissions);
  };
  // The last job's terms may have come from flags, or from settings that have been mended since.
  const notice = last && (hasOtherCheck || last.permissions !== shownPermissions) && (
    <Notice kind="warning" actions={<Button action={takeLast}>Use those</Button>}>
      The last run had other terms. <TermsLine terms={last} />.
    </Notice>
  );
  return {
    fields,
    notice,
    hasOtherCheck,
    hasCheck: shownCheck.trim() !== "",
    request: { check: check?.trim(), permissions },
  };
}

/**
 * Who does the work, where and on what terms: the form's fields, and the request that they amount to.
 * The agent and the workspace are remembered for the next launch of the same `kind`, unless the list has a `last` job.
 */
export function useWorkOptions(kind: "solve" | "swarm" | "list" | "terminal", last?: Job) {
  const project = useLive((live) => live.project);
  const [usualAgent, setUsualAgent] = usePreference<string>(`agent:${kind}:${project?.root}`);
  const [lastAgent, setLastAgent] = useState(last?.agent ?? usualAgent);
  const setAgent = (name: string) => {
    setLastAgent(name);
    setUsualAgent(name);
  };
  const [lastMode, setMode] = usePreference<WorkspaceMode>(`mode:${kind}`);
  const [base, setBase] = useState(last && last.baseBranch !== project?.branch ? last.baseBranch : "");
  const [runner, setRunner] = useState("");
  // Branches and settings change with no event.
  useEffect(() => void attempt(refreshProject), []);

  const names = installed(project);
  const agent = (lastAgent && names.includes(lastAgent) ? lastAgent : project?.defaultAgent) ?? names[0];
  const hasGit = project?.isGitRepository ?? false;
  const usualMode = kind === "swarm" ? "worktree" : "shared";
  const mode: WorkspaceMode = kind === "list" ? "worktree" : hasGit ? (lastMode ?? usualMode) : "shared";
  const hasBranch = mode === "worktree" && kind !== "terminal";
  const terms = useTerms(agent, last?.terms);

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
      {hasBranch && <BaseField value={base} onChange={setBase} />}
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
      {kind !== "terminal" && terms.fields}
    </>
  );

  const where = hasBranch ? { base: base.trim() || undefined, runner: runner || undefined } : {};
  return {
    fields,
    notice: (
      <>
        {project?.defaultAgent === undefined && <NoAgentNotice />}
        {terms.notice}
      </>
    ),
    request: { agentProvider: agent, ...where, ...terms.request },
    hasCheck: terms.hasCheck,
    hasOtherCheck: terms.hasOtherCheck,
    workspaceMode: mode,
  };
}
