import { Check, X } from "lucide-react";
import { useState } from "react";
import { api, type Client } from "../api/client";
import { attempt } from "../state/toasts";
import { Button } from "../ui/Button";
import { TextArea } from "../ui/Fields";

interface Props {
  client?: Client;
  terminalId: string;
  requestId: string;
  onAnswered: (outcome: string) => void;
}

/** Answers one request by its id, so that a late click is refused and reaches no other. */
export function RequestAnswer({ client = api, terminalId, requestId, onAnswered }: Props) {
  const [reason, setReason] = useState("");
  async function answer(allow: boolean) {
    await client.POST("/api/terminals/{id}/requests/{requestId}", {
      params: { path: { id: terminalId, requestId } },
      body: { allow, message: allow ? undefined : reason.trim() || undefined },
    });
    onAnswered(allow ? "Allowed" : "Denied");
  }
  return (
    <div className="request-answer">
      <TextArea
        aria-label="Reason to deny"
        placeholder="Reason to deny, if any"
        value={reason}
        onChange={setReason}
        onEnter={() => reason.trim() && attempt(() => answer(false))}
      />
      <Button icon={X} action={() => answer(false)}>
        Deny
      </Button>
      <Button kind="primary" icon={Check} action={() => answer(true)}>
        Allow
      </Button>
    </div>
  );
}
