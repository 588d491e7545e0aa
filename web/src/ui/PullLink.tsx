import type { PullState } from "../api/types";

const CI = {
  none: undefined,
  pending: ["working", "CI running"],
  passed: ["done", "CI passed"],
  failed: ["stuck", "CI failed"],
};
const REVIEW = {
  none: undefined,
  approved: ["done", "approved"],
  changes_requested: ["stuck", "changes requested"],
};

/** A pull request's link and state, as parts of a `meta` line. */
export function PullLink({ pull }: { pull?: PullState }) {
  if (!pull) return null;
  const facts = [CI[pull.ci], REVIEW[pull.review], pull.conflicts ? ["stuck", "conflicts"] : undefined];
  return (
    <>
      <a href={/^https?:/.test(pull.url) ? pull.url : undefined} target="_blank" rel="noreferrer noopener">
        Pull request #{pull.number}
      </a>
      {(pull.status === "open" ? facts : [["", pull.status]]).map(
        (fact) =>
          fact && (
            <span key={fact[1]} className={fact[0]}>
              {fact[1]}
            </span>
          ),
      )}
    </>
  );
}
