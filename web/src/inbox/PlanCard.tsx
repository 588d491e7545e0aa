import { ListChecks } from "lucide-react";
import type { PlanProgress, Terminal } from "../api/types";
import { links } from "../model/route";
import { openPlan } from "../plan/dialogs";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { Sentence } from "../ui/Notice";

export function PlanCard({ terminal, planning }: { terminal: Terminal; planning: PlanProgress }) {
  const usual = planning.state === "asking" ? "The planner has a question." : "Its draft is ready to read.";
  return (
    <article className="need" aria-label={terminal.tentacleName}>
      <div className="need-heading">
        <h3>
          <Link href={links.terminals(terminal.terminalId)}>{terminal.tentacleName}</Link>
        </h3>
        <div className="meta">
          <span>{terminal.agentProvider}</span>
        </div>
      </div>
      <div className="actions">
        <Button kind="primary" icon={ListChecks} action={() => openPlan(terminal.terminalId)}>
          Open the plan
        </Button>
      </div>
      <div className="need-details">
        <p className="need-text">
          <Sentence text={planning.reason ?? usual} />
        </p>
      </div>
    </article>
  );
}
