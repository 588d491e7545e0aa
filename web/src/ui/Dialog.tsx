import { X } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { closeDialog, useDialog } from "../state/dialog";
import { keyName } from "../state/useShortcuts";
import { useSubmit } from "../state/useSubmit";
import { Button } from "./Button";
import { FailureNotice } from "./Notice";

interface ModalProps {
  label: string;
  className?: string;
  children: ReactNode;
}

/** The browser's own modal, which holds the focus and gives it back. `data-autofocus` gets it first. */
export function Modal({ label, className = "", children }: ModalProps) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={`dialog ${className}`}
      aria-label={label}
      onCancel={closeDialog}
      onMouseDown={(event) => event.target === ref.current && closeDialog()}
    >
      {children}
    </dialog>
  );
}

export function DialogHeader({ title }: { title: string }) {
  return (
    <div className="dialog-header">
      <h2>{title}</h2>
      <Button icon={X} label="Close" action={closeDialog} />
    </div>
  );
}

interface FormDialogProps {
  title: string;
  submitLabel: string;
  /** The dialog closes when this succeeds, and shows the failure when it does not. */
  onSubmit: () => Promise<unknown>;
  canSubmit?: boolean;
  isDestructive?: boolean;
  isWide?: boolean;
  children: ReactNode;
}

export function FormDialog({
  title,
  submitLabel,
  onSubmit,
  canSubmit = true,
  children,
  ...looks
}: FormDialogProps) {
  const { submit, isBusy, failure } = useSubmit(async () => {
    if (!canSubmit) return;
    const { serial } = useDialog.getState();
    await onSubmit();
    if (useDialog.getState().serial === serial) closeDialog();
  });
  return (
    <Modal label={title} className={looks.isWide ? "wide" : ""}>
      <form onSubmit={submit} onKeyDown={(event) => keyName(event) === "Mod+Enter" && submit(event)}>
        <DialogHeader title={title} />
        <div className="dialog-body">{children}</div>
        <div className="dialog-footer">
          <FailureNotice failure={failure} />
          <Button action={closeDialog}>Cancel</Button>
          <Button
            type="submit"
            kind={looks.isDestructive ? "danger" : "primary"}
            // Unlike a disabled button, this one can have the focus while a preview loads.
            aria-disabled={!canSubmit}
            isBusy={isBusy}
            data-autofocus
          >
            {submitLabel}
          </Button>
        </div>
      </form>
    </Modal>
  );
}
