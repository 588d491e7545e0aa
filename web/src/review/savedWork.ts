import { showToast } from "../state/toasts";

export const rescueCommand = (ref: string) => `git branch rescue/${ref.split("/").at(-1)} ${ref}`;

/** Says that something is removed, and how to get back the work that was saved from it. */
export function showRemoved(text: string, savedRefs: (string | undefined)[]) {
  const commands = savedRefs.flatMap((ref) => (ref ? rescueCommand(ref) : []));
  showToast({ text, commands, hint: commands[0] && "Unmerged work is saved. To have it as a branch:" });
}
