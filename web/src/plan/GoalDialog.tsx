import { useState } from "react";
import { api, dataOf } from "../api/client";
import type { Item } from "../api/types";
import { agentChoices, NoAgentNotice, useCodingAgent } from "../launch/agents";
import { useTextDraft } from "../state/kept";
import { caughtUp, useLive } from "../state/live";
import { useTentacles } from "../state/useTentacles";
import { FormDialog } from "../ui/Dialog";
import { Field, Select, TextArea } from "../ui/Fields";
import { InlineMarkdown } from "../ui/Markdown";

interface Props {
  on: string;
  split?: Item;
  onStarted: (planId: string) => void;
}

export default function GoalDialog({ on, split, onStarted }: Props) {
  const project = useLive((live) => live.project);
  const tentacles = useTentacles().map(({ tentacleId, displayName }) => ({
    value: tentacleId,
    label: displayName,
  }));
  const [goal, setGoal] = useTextDraft(`goal:${split?.id ?? ""}`);
  const [tentacleId, setTentacleId] = useState(on);
  const [chosenAgent, setAgent] = useState<string>();
  const usualAgent = useCodingAgent(tentacleId);
  const agent = chosenAgent ?? usualAgent;

  async function start() {
    const body = {
      goal,
      tentacleId: tentacleId || undefined,
      agentProvider: agent,
      split: split && { itemId: split.id },
    };
    const { planId } = await dataOf(api.POST("/api/plans", { body }));
    setGoal("");
    await caughtUp((world) => world.terminals.has(planId));
    onStarted(planId);
  }

  return (
    <FormDialog
      title={split ? "Split an item" : "Plan from a goal"}
      submitLabel="Start planning"
      canSubmit={Boolean(agent && (split || goal.trim()))}
      onSubmit={start}
    >
      <NoAgentNotice />
      {split && (
        <p className="quoted">
          <InlineMarkdown text={split.text} />
        </p>
      )}
      <Field
        label={split ? "Wishes" : "Goal"}
        hint="An agent reads the code and drafts items. Nothing is added until you approve."
      >
        {(control) => (
          <TextArea
            {...control}
            data-autofocus
            rows={4}
            placeholder={split && "Optional"}
            value={goal}
            onChange={setGoal}
          />
        )}
      </Field>
      <div className="field-grid">
        <Select
          label="Planner"
          value={agent ?? ""}
          onChange={setAgent}
          options={agentChoices(project, { canThink: true })}
        />
        {!split && (
          <Select
            label="Add to"
            value={tentacleId}
            onChange={setTentacleId}
            options={[{ value: "", label: "A new tentacle" }, ...tentacles]}
          />
        )}
      </div>
    </FormDialog>
  );
}
