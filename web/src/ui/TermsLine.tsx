import type { Terms } from "../api/types";

/** The settings that a run or a job keeps from its start. */
export function TermsLine({
  terms: { check, setup, reviewer, permissions, sandbox, land, merge },
}: {
  terms: Terms;
}) {
  return (
    <span className="terms">
      {check ? (
        <>
          Check <code>{check}</code>
        </>
      ) : (
        "No check"
      )}
      {setup && (
        <>
          , setup <code>{setup}</code>
        </>
      )}
      {reviewer && (
        <>
          , reviewer <code>{reviewer}</code>
        </>
      )}
      , permissions <code>{permissions}</code>
      {sandbox && ", in a sandbox"}
      {land === "pr" && `, by pull requests${merge ? " that are merged when allowed" : ""}`}
    </span>
  );
}
