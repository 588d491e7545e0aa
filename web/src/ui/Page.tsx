import { ChevronRight } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useLive } from "../state/live";
import { useNeeds } from "../state/useNeeds";
import { Link } from "./Link";

function TabTitle({ title }: { title: string }) {
  const count = useNeeds().length;
  const project = useLive((live) => live.project?.name);
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${title} · ${project} · Octodeck`;
  }, [count, title, project]);
  return null;
}

interface Props {
  title: string;
  parent?: { href: string; label: string };
  /** Shown right after the title. */
  detail?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** A view's frame: its title, in the page and in the browser's tab, and its actions. */
export function Page({ title, parent, detail, actions, children }: Props) {
  return (
    <>
      <TabTitle title={title} />
      <header className="page-header">
        <div className="page-title">
          {parent && (
            <>
              <Link href={parent.href}>{parent.label}</Link>
              <ChevronRight />
            </>
          )}
          <h1>{title}</h1>
          {detail}
        </div>
        {actions && <div className="actions">{actions}</div>}
      </header>
      {children}
    </>
  );
}
