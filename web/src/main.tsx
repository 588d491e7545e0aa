import "./styles/index.css";
import { createRoot } from "react-dom/client";
import { adoptTokenFromAddress } from "./api/token";
import { App } from "./shell/App";
import { applyStoredTheme } from "./shell/theme";
import { guardDrafts } from "./state/kept";
import { connect, refreshProject, useLive } from "./state/live";

applyStoredTheme();
adoptTokenFromAddress();
guardDrafts();
connect();
addEventListener("hashchange", () => adoptTokenFromAddress() && connect());
// The branch and the installed agents change outside the deck, with no event. A failure shows as offline.
addEventListener(
  "focus",
  () => useLive.getState().connection === "online" && refreshProject().catch(() => connect()),
);

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
