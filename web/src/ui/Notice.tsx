import { CircleAlert, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import { createElement, Fragment, type ReactNode } from "react";
import type { Failure } from "../api/client";

const ICONS = { info: Info, warning: TriangleAlert, failure: CircleAlert };

interface NoticeProps {
  kind?: keyof typeof ICONS;
  children: ReactNode;
  actions?: ReactNode;
}

export function Notice({ kind = "info", children, actions }: NoticeProps) {
  const Icon = ICONS[kind];
  return (
    <div className={`notice ${kind}`} role={kind === "failure" ? "alert" : undefined}>
      <Icon />
      <div className="notice-text">{children}</div>
      {actions && <div className="actions">{actions}</div>}
    </div>
  );
}

/** The daemon's sentences quote commands in backticks, and are otherwise plain. */
export function Sentence({ text }: { text: string }) {
  const pieces = text
    .split(/`([^`]+)`/)
    .map((piece, index) => (index % 2 ? createElement("code", null, piece) : piece));
  return createElement(Fragment, null, ...pieces);
}

export const Warnings = ({ texts }: { texts: string[] }) =>
  texts.map((text) => (
    <Notice key={text} kind="warning">
      <Sentence text={text} />
    </Notice>
  ));

export function FailureNotice({ failure }: { failure?: Failure }) {
  if (!failure) return null;
  return (
    <Notice kind="failure">
      <strong>
        <Sentence text={failure.message} />
      </strong>{" "}
      {failure.hint && <Sentence text={failure.hint} />}
    </Notice>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  actions?: ReactNode;
}

/** Fills a view that has nothing to show, and says what would put something there. */
export function Empty({ icon: Icon, title, children, actions }: EmptyProps) {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div className="actions">{actions}</div>}
    </div>
  );
}
