import { Square, SquareCheck } from "lucide-react";
import type { Run, SubItem } from "../api/types";
import { useTentacle } from "../state/useTentacles";
import { Copyable } from "../ui/Copyable";
import { InlineMarkdown, Markdown } from "../ui/Markdown";
import { TermsLine } from "../ui/TermsLine";
import { RecheckButton } from "./runActions";
import { TryButton } from "./TryButton";

function SubItemLine({ item, run }: { item: SubItem; run: Run }) {
  const Icon = item.done ? SquareCheck : Square;
  return (
    <li style={{ marginLeft: Math.min(item.depth, 4) * 20 }}>
      <Icon role="img" aria-label={item.done ? "Done" : "Open"} />
      <div>
        <InlineMarkdown text={item.text} />{" "}
        {run.open && !run.reverts && !item.done && (
          <span className="tag">{item.tickedOnAccept ? "Accept ticks it" : "stays open"}</span>
        )}
        {item.notes && <Markdown text={item.notes} />}
      </div>
    </li>
  );
}

/** What the worker was given, whatever the list says now. */
function Given({ run }: { run: Run }) {
  const { section, notes, subItems = [] } = run.task;
  const item = useTentacle(run.tentacleId)?.todoItems.find(({ id }) => id === run.itemId);
  const isEdited = run.open && !run.reverts && item && (item.text !== run.itemText || item.notes !== notes);
  return (
    <>
      {section && (
        <small className="section">
          <InlineMarkdown text={section} />
        </small>
      )}
      <InlineMarkdown text={run.itemText} />
      {notes && <Markdown text={notes} />}
      {subItems.length > 0 && (
        <ul className="sub-items">
          {subItems.map((subItem, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: sub-items have no ids, and may repeat.
            <SubItemLine key={index} item={subItem} run={run} />
          ))}
        </ul>
      )}
      {isEdited && (
        <p className="muted">The item has been edited since. This is what the worker was given.</p>
      )}
    </>
  );
}

export function Brief({ run }: { run: Run }) {
  return (
    <dl className="panel brief">
      <dt>Item</dt>
      <dd>
        <Given run={run} />
      </dd>
      {(run.summary || run.state === "review") && (
        <>
          <dt>Summary</dt>
          <dd>
            {run.summary ? (
              <Markdown text={run.summary} />
            ) : (
              <span className="muted">The worker gave none.</span>
            )}
          </dd>
        </>
      )}
      <dt>Terms</dt>
      <dd>
        <TermsLine terms={run.terms} />
      </dd>
      {run.worktree && (
        <>
          <dt>Folder</dt>
          <dd className="folder">
            <Copyable text={run.worktree} />
            <RecheckButton run={run} />
            <TryButton run={run} />
          </dd>
        </>
      )}
    </dl>
  );
}
