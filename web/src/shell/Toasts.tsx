import { CircleAlert, X } from "lucide-react";
import { dismissToast, useToasts } from "../state/toasts";
import { Button } from "../ui/Button";
import { Copyable } from "../ui/Copyable";
import { Sentence } from "../ui/Notice";

export function Toasts() {
  const toasts = useToasts();
  return (
    <section className="toasts" aria-label="Notices" aria-live="polite">
      {toasts.map(({ id, text, hint, commands, isFailure, action }) => (
        <div key={id} className="toast" role={isFailure ? "alert" : undefined}>
          {isFailure && <CircleAlert />}
          <div>
            <p>
              <Sentence text={text} />
            </p>
            {hint && (
              <small>
                <Sentence text={hint} />
              </small>
            )}
            {commands?.map((command) => (
              <Copyable key={command} text={command} />
            ))}
          </div>
          {action && (
            <Button
              action={() => {
                dismissToast(id);
                return action.run();
              }}
            >
              {action.label}
            </Button>
          )}
          <Button icon={X} label="Dismiss" action={() => dismissToast(id)} />
        </div>
      ))}
    </section>
  );
}
