import { Bell, BellOff } from "lucide-react";
import { useEffect, useRef } from "react";
import { Failure } from "../api/client";
import { NEED_LABELS, type Need } from "../model/attention";
import { plural, titleOf } from "../model/format";
import { links } from "../model/route";
import { navigate } from "../state/address";
import { usePreference } from "../state/kept";
import { attempt } from "../state/toasts";
import { useNeeds } from "../state/useNeeds";
import { Button } from "../ui/Button";

const isAllowed = () => "Notification" in window && Notification.permission === "granted";

export function subjectOf(need: Need) {
  if (need.kind === "step") return titleOf(need.item.text);
  if (need.kind === "list") return need.tentacleId;
  return need.run ? titleOf(need.run.itemText) : (need.terminal?.tentacleName ?? "");
}

function notify([first, ...others]: Need[]) {
  if (!first) return;
  const more = others.length ? `\nand ${plural(others.length, "other")}` : "";
  const notification = new Notification(NEED_LABELS[first.kind], {
    body: subjectOf(first) + more,
    tag: first.key,
  });
  notification.onclick = () => {
    window.focus();
    navigate(links.inbox);
    notification.close();
  };
}

/** Tells the desktop of each new need while the person is looking elsewhere. */
export function Notifier() {
  const needs = useNeeds();
  const [isWanted] = usePreference<boolean>("notify");
  const known = useRef(needs);
  useEffect(() => {
    const keys = new Set(known.current.map((need) => need.key));
    known.current = needs;
    if (isWanted && isAllowed() && !document.hasFocus())
      attempt(() => notify(needs.filter(({ key }) => !keys.has(key))));
  }, [needs, isWanted]);
  return null;
}

export function NotificationsButton() {
  const [isWanted, setWanted] = usePreference<boolean>("notify");
  const isOn = Boolean(isWanted) && isAllowed();

  async function toggle() {
    if (!isOn && "Notification" in window) await Notification.requestPermission();
    if (!isAllowed()) {
      const hint = "Allow them in this site's settings. Browsers offer them only on localhost or over HTTPS.";
      throw new Failure("The browser does not allow notifications.", hint);
    }
    setWanted(!isOn);
  }

  return (
    <Button icon={isOn ? Bell : BellOff} action={toggle}>
      {isOn ? "Notifications on" : "Notifications off"}
    </Button>
  );
}
