import { openDialog } from "../state/dialog";
import { MOD } from "../state/useShortcuts";
import { DialogHeader, Modal } from "../ui/Dialog";
import { VIEWS } from "./views";

const GROUPS: Record<string, [does: string, keys: string][]> = {
  Anywhere: [
    ["Command palette", `${MOD} K`],
    ...VIEWS.map(({ label, shortcut }): [string, string] => [`Go to ${label}`, shortcut]),
    ["New tentacle", "c"],
    ["Plan from a goal", "p"],
    ["New terminal", "t"],
    ["Switch project", "o"],
    ["Next or previous in a list", "j k"],
    ["Send a form", `${MOD} Enter`],
  ],
  Board: [
    ["Search", "/"],
    ["Tick or untick", "x Space"],
    ["Edit", "e"],
    ["Add an item", "a"],
    ["Move up or down", "Alt ↑ ↓"],
    ["Delete, and undo that", "Del u"],
    ["Solve, or open the item's run", "Enter"],
    ["Launch a swarm", "w"],
    ["Run the whole list", "r"],
  ],
  Review: [
    ["Accept", "a"],
    ["Request changes", "r"],
    ["Walk a file's lines", "Tab ↑ ↓"],
    ["Comment on a line", "Enter"],
  ],
  Terminal: [
    ["Type in it", "Enter"],
    ["Leave it", "Ctrl ]"],
    ["Find", `${MOD} Shift F`],
    ["Copy or paste", MOD === "Ctrl" ? "Ctrl Shift C V" : "⌘ C V"],
  ],
};

export const openHelp = () =>
  openDialog(
    <Modal label="Keyboard shortcuts" className="wide">
      <DialogHeader title="Keyboard shortcuts" />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus. */}
      <div className="dialog-body help" tabIndex={0}>
        {Object.entries(GROUPS).map(([title, entries]) => (
          <section key={title}>
            <h3>{title}</h3>
            <dl className="facts">
              {entries.map(([does, keys]) => (
                <div key={does}>
                  <dt>{does}</dt>
                  <dd>
                    {keys.split(" ").map((key) => (
                      <kbd key={key}>{key}</kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Modal>,
  );
