import { Check } from "lucide-react";
import { toggleItem } from "../board/edits";
import type { StepNeed } from "../model/attention";
import { titleOf } from "../model/format";
import { links } from "../model/route";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { TentacleName } from "../ui/TentacleName";

/** An item that only a person may do. */
export function StepCard({ need: { tentacleId, item } }: { need: StepNeed }) {
  return (
    <article className="need" aria-label={titleOf(item.text)}>
      <div className="need-heading">
        <h3>
          <Link href={links.tentacle(tentacleId)}>{titleOf(item.text)}</Link>
        </h3>
        <div className="meta">
          <TentacleName id={tentacleId} />
          <span>line {item.line}</span>
        </div>
      </div>
      <div className="actions">
        <Button kind="primary" icon={Check} action={() => toggleItem(tentacleId, item)}>
          Mark as done
        </Button>
      </div>
      {item.notes && (
        <div className="need-details">
          <p className="need-text">{item.notes}</p>
        </div>
      )}
    </article>
  );
}
