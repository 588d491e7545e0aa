import { useLayoutEffect, useRef, useState } from "react";
import { JobStatus } from "../launch/JobStatus";
import { TentacleName } from "../ui/TentacleName";
import { ForeignCard } from "./ForeignCard";
import { NeedCard } from "./NeedCard";
import { subjectOf } from "./notifications";
import { PlanCard } from "./PlanCard";
import type { Place } from "./places";
import { StepCard } from "./StepCard";

/** A card, or once its need is over, a note of that which is just as tall. */
export function CardPlace({ place: { need, isVacated } }: { place: Place }) {
  const box = useRef<HTMLDivElement>(null);
  const [height, setHeight] = useState<number>();
  const [outcome, setOutcome] = useState("No longer needs you");
  useLayoutEffect(() => {
    const element = box.current;
    if (!element || isVacated) return;
    const observer = new ResizeObserver(() => setHeight(element.getBoundingClientRect().height));
    observer.observe(element);
    return () => observer.disconnect();
  }, [isVacated]);
  return (
    <div ref={box} className="need-place" style={{ height: isVacated ? height : undefined }}>
      {isVacated ? (
        <p className="vacated">
          <strong>{outcome}</strong>
          <span className="clip">
            {(need.kind === "permission" && need.request?.text) || subjectOf(need)}
          </span>
        </p>
      ) : need.project ? (
        <ForeignCard need={need} project={need.project} onAnswered={setOutcome} />
      ) : need.kind === "step" ? (
        <StepCard need={need} />
      ) : need.kind === "plan" ? (
        <PlanCard terminal={need.terminal} planning={need.planning} />
      ) : need.kind === "list" ? (
        <div className="need">
          <h3>
            <TentacleName id={need.tentacleId} />
          </h3>
          <div className="need-details">
            <JobStatus job={need.job} />
          </div>
        </div>
      ) : (
        <NeedCard need={need} onAnswered={setOutcome} />
      )}
    </div>
  );
}
