// The ways into planning. The dialogs themselves are loaded when one is first opened.
import { lazy } from "react";
import type { Item } from "../api/types";
import { openDialog } from "../state/dialog";
import { Boundary } from "../ui/Boundary";

const GoalDialog = lazy(() => import("./GoalDialog"));
const PlanDialog = lazy(() => import("./PlanDialog"));

export const openGoal = (tentacleId = "", split?: Item) =>
  openDialog(
    <Boundary>
      <GoalDialog on={tentacleId} split={split} onStarted={openPlan} />
    </Boundary>,
  );

export const openPlan = (planId: string) =>
  openDialog(
    <Boundary>
      <PlanDialog planId={planId} />
    </Boundary>,
  );
