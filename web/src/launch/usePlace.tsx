import { useState } from "react";
import type { Terms } from "../api/types";
import { useLive } from "../state/live";
import { Select } from "../ui/Fields";

const LANDINGS = [
  { value: "local", label: "Merge here" },
  { value: "pr", label: "Open a pull request" },
  { value: "merge", label: "Open and merge a pull request" },
] as const;

/** Whether the work is confined, and how it lands. A list's `last` job sets both, since it was given them on purpose. */
export function usePlace(last?: Terms) {
  const project = useLive((live) => live.project);
  const [chosenSandbox, setSandbox] = useState(last?.sandbox ? "on" : undefined);
  const [chosenLanding, setLanding] = useState(
    last?.land === "pr" ? (last.merge ? "merge" : "pr") : undefined,
  );
  const landing = chosenLanding ?? project?.land ?? "local";
  const fields = (
    <>
      <Select<string> label="Landing" value={landing} onChange={setLanding} options={[...LANDINGS]} />
      <Select
        label="Sandbox"
        value={chosenSandbox ?? (project?.sandbox ? "on" : "off")}
        onChange={setSandbox}
        options={[
          { value: "off", label: "None" },
          { value: "on", label: "Confine the work" },
        ]}
      />
    </>
  );
  return {
    fields,
    isForForge: landing !== "local",
    request: {
      sandbox: chosenSandbox === undefined ? undefined : chosenSandbox === "on",
      land: landing === "local" ? ("local" as const) : ("pr" as const),
      merge: landing === "merge",
    },
  };
}
