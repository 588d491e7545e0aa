import { FolderPlus, Link2, type LucideIcon, Sparkles } from "lucide-react";
import type { ReactNode } from "react";
import { NoAgentNotice, useCodingAgent } from "../launch/agents";
import { startTerminal } from "../launch/TerminalDialog";
import { openGoal } from "../plan/dialogs";
import { useLive } from "../state/live";
import { createTentacle, openNewTentacle, useChecklists } from "../tentacle/dialogs";
import { Button } from "../ui/Button";
import { FailureNotice } from "../ui/Notice";

const MAX_OFFERED = 6;

interface WayProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children: ReactNode;
}

function Way({ icon: Icon, title, action, children }: WayProps) {
  return (
    <section className="way">
      <span className="empty-icon">
        <Icon />
      </span>
      <div>
        <h3>{title}</h3>
        {children}
      </div>
      {action}
    </section>
  );
}

/** `specs/login/tasks.md` is about login; `TODO.md` at the top is about the project. */
function nameFor(path: string, projectName: string): string {
  const [file = path, folder = projectName] = path.split("/").reverse();
  const stem = file.replace(/\.[^.]*$/, "");
  return /^(todos?|tasks|readme|plan)$/i.test(stem) ? folder.replace(/^\.+/, "") : stem;
}

function Checklists({ projectName }: { projectName: string }) {
  const { value: found, failure } = useChecklists();
  if (failure) return <FailureNotice failure={failure} />;
  if (!found?.length) return <p>{found ? "No markdown file here has checkboxes." : "Looking…"}</p>;
  return (
    <>
      <p>The file stays where it is, and is ticked in place.</p>
      <ul>
        {found.slice(0, MAX_OFFERED).map(({ path, done, total }) => (
          <li key={path}>
            <code className="clip">{path}</code>
            <small>
              {done} of {total} done
            </small>
            <Button
              label={`Link ${path}`}
              action={() => createTentacle({ name: nameFor(path, projectName), todo: path })}
            >
              Link
            </Button>
          </li>
        ))}
      </ul>
      <p>
        “Create a tentacle” takes any path{found.length > MAX_OFFERED && `, and lists all ${found.length}`}.
      </p>
    </>
  );
}

/** The board of a project that has no tentacle yet. */
export function Welcome() {
  const projectName = useLive((live) => live.project?.name ?? "project");
  const planner = useCodingAgent();
  const plan = () =>
    startTerminal({ name: "Planner", promptTemplate: "tentacle-planner", agentProvider: planner });
  return (
    <div className="scroller">
      <div className="welcome">
        <h2>Turn a checklist into merged work</h2>
        <p>
          A tentacle is one area of work: a <code>todo.md</code> that you edit anywhere, and a{" "}
          <code>CONTEXT.md</code> that tells agents its scope. Give items to agents, review what comes back,
          and the boxes are ticked when the work is in.
        </p>
        <div className="panel">
          <Way
            icon={FolderPlus}
            title="Start a new list"
            action={
              <Button kind="primary" action={openNewTentacle}>
                Create a tentacle
              </Button>
            }
          >
            <p>Name an area, then add its items here or in your editor.</p>
          </Way>
          <Way icon={Link2} title="Link a checklist that you already have">
            <Checklists projectName={projectName} />
          </Way>
          <Way
            icon={Sparkles}
            title="Have an agent plan"
            action={
              <div className="actions">
                <Button disabled={!planner} action={() => openGoal()}>
                  From a goal
                </Button>
                <Button disabled={!planner} action={plan}>
                  Plan tentacles
                </Button>
              </div>
            }
          >
            <p>
              {planner ?? "An agent"} reads the repository, and drafts the items for a goal of yours or
              proposes tentacles.
            </p>
          </Way>
        </div>
        <NoAgentNotice />
      </div>
    </div>
  );
}
