import type { LucideIcon } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { attempt } from "../state/toasts";

type Props = Omit<ComponentProps<"button">, "onClick"> & {
  icon?: LucideIcon;
  kind?: "primary" | "plain" | "quiet" | "danger";
  /** While it runs, the button waits; if it throws, the failure is shown. */
  action?: () => unknown;
  /** Names a button that shows only its icon. */
  label?: string;
  shortcut?: string;
  isBusy?: boolean;
};

export function Button({
  icon: Icon,
  kind,
  action,
  label,
  shortcut,
  isBusy,
  children,
  className = "",
  ...props
}: Props) {
  const [isActing, setActing] = useState(false);

  async function act() {
    if (!action || isActing) return;
    setActing(true);
    await attempt(action);
    setActing(false);
  }

  return (
    <button
      type="button"
      className={`button ${kind ?? (children ? "plain" : "quiet")} ${children ? "" : "icon-only"} ${className}`}
      aria-label={label}
      aria-busy={isBusy || isActing}
      title={label && shortcut ? `${label} (${shortcut})` : label}
      onClick={act}
      {...props}
    >
      {Icon && <Icon />}
      {children}
      {children && shortcut && <kbd aria-hidden>{shortcut}</kbd>}
    </button>
  );
}
