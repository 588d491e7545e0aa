// What a reviewing agent has said of a run.
import { CircleCheck, CircleX, Forward, LoaderCircle, X } from "lucide-react";
import { api } from "../api/client";
import type { Finding, Run } from "../api/types";
import { links } from "../model/route";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { InlineMarkdown, Markdown } from "../ui/Markdown";
import { useComments } from "./comments";

const VERDICTS = {
  reading: { icon: LoaderCircle, label: "is reading it", tone: "working" },
  approved: { icon: CircleCheck, label: "approves", tone: "done" },
  changes: { icon: CircleX, label: "asks for changes", tone: "stuck" },
  no_verdict: { icon: CircleX, label: "gave no verdict", tone: "quiet" },
};

export function FindingNote({ finding, run }: { finding: Finding; run: Run }) {
  const { number, file, line, severity, text, dismissed } = finding;
  const { remark, setRemark } = useComments(run.runId);
  const place = line ? `${file}:${line}` : file;
  const words = `${place}: ${text}`;
  const isForwarded = remark.includes(words);
  async function dismiss() {
    // By the time of the reply, more may have been typed or sent.
    if (isForwarded) setRemark(remark.replace(words, "").trim());
    await api.POST("/api/runs/{id}/findings/{number}/dismiss", {
      params: { path: { id: run.runId, number } },
    });
  }
  return (
    <div className={`finding ${dismissed ? "dismissed" : ""}`}>
      <div>
        <span className={`tag ${severity === "major" && !dismissed ? "stuck" : ""}`}>
          {dismissed ? "dismissed" : severity}
        </span>{" "}
        <code>{place}</code> <InlineMarkdown text={text} />
      </div>
      {run.open && !dismissed && (
        <div className="actions">
          <Button
            kind="quiet"
            icon={Forward}
            title="It is sent when you request changes"
            disabled={isForwarded || !run.actions.includes("reject")}
            action={() => setRemark(`${remark}\n\n${words}`.trim())}
          >
            {isForwarded ? "In your comments" : "Forward"}
          </Button>
          <Button kind="quiet" icon={X} action={dismiss}>
            Dismiss
          </Button>
        </div>
      )}
    </div>
  );
}

export function Verdict({ run }: { run: Run }) {
  const { review, findings = [] } = run;
  if (!review) return null;
  const { icon: Icon, label, tone } = VERDICTS[review.state];
  return (
    <section className="panel verdict" aria-label="Reviewer">
      <div className="panel-header">
        <Icon className={tone} />
        <strong>
          {review.reviewer} {label}
        </strong>
        {review.terminalId && <Link href={links.terminals(review.terminalId)}>Watch</Link>}
      </div>
      {review.text && <Markdown text={review.text} />}
      {findings.map((finding) => (
        <FindingNote key={finding.number} finding={finding} run={run} />
      ))}
    </section>
  );
}
