import { useEffect, useId, useState } from "react";
import type { Job, Permissions, Terms, WorkspaceMode } from "../api/types";
import { usePreference } from "../state/kept";
import { refreshProject, useLive } from "../state/live";
import { attempt } from "../state/toasts";
import { Button } from "../ui/Button";
import { Field, Select, TextArea, TextField } from "../ui/Fields";
import { Notice, Sentence } from "../ui/Notice";
import { TermsLine } from "../ui/TermsLine";
import { agentChoices, installed, NoAgentNotice, settingsOf } from "./agents";
import { usePlace } from "./usePlace";

const MODE_HINTS: Record<WorkspaceMode, string> = {
  worktree: "A branch and checkout of its own.",
  shared: "Edits your working files directly.",
};

const PERMISSION_HINTS: Record<Permissions, string> = {
  ask: "The agent asks before edits and commands.",
  edits: "The agent asks before commands.",
  all: "The agent never asks.",
};

function BaseField({
  value,
  onChange,
  isForForge,
}: {
  value: string;
  onChange: (base: string) => void;
  isForForge: boolean;
}) {
  const project = useLive((live) => live.project);
  const listId = useId();
  const isNew = value.trim() !== "" && !project?.branches.includes(value.trim());
  return (
    <>
      <TextField
        label="Base branch"
        hint={
          isForForge
            ? "Pull requests go here, on the forge."
            : isNew
              ? "There is no such branch yet."
              : "Accepted work is merged here."
        }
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

/** The check, the reviewer and the permissions. Only what the person changes is sent; the rest is up to the settings. */
function useTerms(
  agent: string | undefined,
  { tentacleId, hasBranch, last }: { tentacleId?: string; hasBranch: boolean; last?: Terms },
) {
  const project = useLive((live) => live.project);
  const usual = settingsOf(project, tentacleId);
  const [reviewer, setReviewer] = useState<string>();
  const shownReviewer = reviewer ?? usual.reviewer ?? "";
  const [check, setCheck] = useState<string>();
  const [permissions, setPermissions] = useState<Permissions>();
  const shownCheck = check ?? usual.check ?? "";
  const shownPermissions = permissions ?? ((project?.permissions ?? "ask") as Permissions);
  const after = usual.setup ? `, after \`${usual.setup}\`` : "";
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
      {hasBranch && (
        <Select
          label="Reviewer"
          hint="A second agent that reads each commit."
          value={shownReviewer}
          onChange={setReviewer}
          options={[{ value: "", label: "None" }, ...agentChoices(project, { canThink: true })]}
        />
      )}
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
  const hasOtherGate =
    last !== undefined &&
    ((last.check ?? "") !== shownCheck.trim() || (last.reviewer ?? "") !== shownReviewer);
  const takeLast = () => {
    setCheck(last?.check ?? "");
    setReviewer(last?.reviewer ?? "");
    setPermissions(last?.permissions);
  };
  // The last job's terms may have come from flags, or from settings that have been mended since.
  const notice = last && (hasOtherGate || last.permissions !== shownPermissions) && (
    <Notice kind="warning" actions={<Button action={takeLast}>Use those</Button>}>
      The last run had other terms. <TermsLine terms={last} />.
    </Notice>
  );
  return {
    fields,
    notice,
    hasOtherGate,
    hasCheck: shownCheck.trim() !== "",
    hasReviewer: shownReviewer !== "",
    request: { check: check?.trim(), reviewer: hasBranch ? reviewer : undefined, permissions },
  };
}

/**
 * Who does the work, where and on what terms: the form's fields, and the request that they amount to.
 * The agent and the workspace are remembered for the next launch of the same `kind`, unless the list has a `last` job.
 */
export function useWorkOptions(
  kind: "solve" | "swarm" | "list" | "terminal",
  tentacleId?: string,
  last?: Job,
) {
  const project = useLive((live) => live.project);
  const usual = settingsOf(project, tentacleId);
  const [usualAgent, setUsualAgent] = usePreference<string>(`agent:${kind}:${project?.root}`);
  const [lastAgent, setLastAgent] = useState(
    last?.agent ?? (usual.agent === project?.defaultAgent ? usualAgent : undefined),
  );
  const setAgent = (name: string) => {
    setLastAgent(name);
    setUsualAgent(name);
  };
  const [lastMode, setMode] = usePreference<WorkspaceMode>(`mode:${kind}`);
  const lastBase =
    (last?.terms.land === "pr" ? last.baseBranch.replace(/^origin\//, "") : last?.baseBranch) ?? "";
  const place = usePlace(last?.terms);
  const [base, setBase] = useState(lastBase !== project?.branch ? lastBase : "");
  const [runner, setRunner] = useState("");
  // Branches and settings change with no event.
  useEffect(() => void attempt(refreshProject), []);

  const names = installed(project);
  const agent = (lastAgent && names.includes(lastAgent) ? lastAgent : usual.agent) ?? names[0];
  const hasGit = project?.isGitRepository ?? false;
  const usualMode =
    kind === "swarm" || (kind === "solve" && (usual.reviewer || project?.sandbox || project?.land === "pr"))
      ? "worktree"
      : "shared";
  const mode: WorkspaceMode = kind === "list" ? "worktree" : hasGit ? (lastMode ?? usualMode) : "shared";
  const hasBranch = mode === "worktree" && kind !== "terminal";
  const terms = useTerms(agent, { tentacleId, hasBranch, last: last?.terms });

  const fields = (
    <>
      <Select
        label="Agent"
        hint={agent === "shell" && (kind === "terminal" ? "Your own shell." : "Runs the item's $ command.")}
        value={agent ?? ""}
        onChange={setAgent}
        options={agentChoices(project)}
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
      {hasBranch && <BaseField value={base} onChange={setBase} isForForge={place.isForForge} />}
      {hasBranch && place.fields}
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

  const where = hasBranch
    ? { base: base.trim() || undefined, runner: runner || undefined, ...place.request }
    : {};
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
    hasReviewer: terms.hasReviewer,
    hasOtherGate: terms.hasOtherGate,
    workspaceMode: mode,
  };
}
