import type { ReactNode } from "react";
import { create } from "zustand";

/** The one open dialog. It lives here, so that it stays when the row that opened it goes. */
export const useDialog = create<{ dialog?: ReactNode; serial: number }>(() => ({ serial: 0 }));

export const openDialog = (dialog: ReactNode) =>
  useDialog.setState(({ serial }) => ({ dialog, serial: serial + 1 }));

export const closeDialog = () => useDialog.setState({ dialog: undefined });
