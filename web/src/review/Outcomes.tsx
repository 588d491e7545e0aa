// What the check said of a run, and each time that the run failed or was sent back.
import { CircleCheck, CircleX, LoaderCircle } from "lucide-react";
import type { Feedback, Run } from "../api/types";
import { Sentence } from "../ui/Notice";
import { Ago } from "../ui/Status";

const scrollToEnd = (output: HTMLElement | null) => void output?.scrollTo(0, output.scrollHeight);

const Output = ({ text }: { text: string }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus.
  <pre className="output" ref={scrollToEnd} tabIndex={0}>
    {text}
  </pre>
);

const CHECKS = {
  running: { icon: LoaderCircle, label: "Check running", tone: "working" },
  passed: { icon: CircleCheck, label: "Check passed", tone: "done" },
  failed: { icon: CircleX, label: "Check failed", tone: "stuck" },
  timed_out: { icon: CircleX, label: "Check timed out", tone: "stuck" },
};

export function CheckResult({ run: { check } }: { run: Run }) {
  if (!check) return null;
  const { icon: Icon, label, tone } = CHECKS[check.status];
  return (
    <details className="panel check" open={tone === "stuck"}>
      <summary className="panel-header">
        <Icon className={tone} />
        <strong>
          {label}
          {check.merged && " on the merged tree"}
          {Boolean(check.exitCode) && ` (exit ${check.exitCode})`}
        </strong>
        <code className="clip">{check.command}</code>
      </summary>
      <Output
        text={check.output.trimEnd() || (check.status === "running" ? "Running…" : "It printed nothing.")}
      />
    </details>
  );
}

/** What was printed when a run last failed. */
export function FailureOutput({ run }: { run: Run }) {
  const output = run.feedback?.at(-1)?.output?.trimEnd();
  return output ? <Output text={output} /> : <CheckResult run={run} />;
}

const KINDS: Record<Feedback["kind"], string> = {
  rejected: "Changes requested",
  advice: "Resumed with advice",
  bad_exit: "The worker failed",
  check_failed: "The check failed",
  conflict: "Conflict with the base",
  uncommittable: "It could not be committed",
  reviewed: "The reviewer asked for changes",
  handed_over: "Handed to another agent",
  ci_failed: "CI failed",
  commented: "Its pull request was reviewed",
  runner_lost: "The runner was lost",
};

function Round({ feedback: { at, kind, text }, output, isOpen }: RoundProps) {
  return (
    <li>
      <div className="meta">
        <strong>{KINDS[kind]}</strong>
        <Ago at={at} />
      </div>
      <p>
        {["rejected", "advice", "reviewed", "commented"].includes(kind) ? text : <Sentence text={text} />}
      </p>
      {output && (
        <details open={isOpen}>
          <summary>Output</summary>
          <Output text={output.trimEnd()} />
        </details>
      )}
    </li>
  );
}

interface RoundProps {
  feedback: Feedback;
  output?: string;
  isOpen: boolean;
}

export function Rounds({ run: { feedback: rounds = [], state, check } }: { run: Run }) {
  if (rounds.length === 0) return null;
  const shownByCheck = check?.status === "passed" ? undefined : check?.output;
  return (
    <ol className="panel rounds" aria-label="History">
      {rounds.map((feedback) => (
        <Round
          key={`${feedback.at} ${feedback.kind}`}
          feedback={feedback}
          output={feedback.output === shownByCheck ? undefined : feedback.output}
          isOpen={state === "failed" && feedback === rounds.at(-1)}
        />
      ))}
    </ol>
  );
}
