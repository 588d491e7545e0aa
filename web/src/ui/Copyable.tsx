import { Check, Copy } from "lucide-react";
import { useRef, useState } from "react";
import { Button } from "./Button";

/** A command or a path that is meant for a person's own shell. */
export function Copyable({ text }: { text: string }) {
  const code = useRef<HTMLElement>(null);
  const [copied, setCopied] = useState<string>();
  function copy() {
    if (code.current) getSelection()?.selectAllChildren(code.current);
    // Unlike the clipboard API, this also works on a page that is not served over HTTPS.
    if (document.execCommand("copy")) setCopied(text);
  }
  return (
    <span className="copyable">
      <code ref={code} title={text}>
        {text}
      </code>
      <Button icon={copied === text ? Check : Copy} label={`Copy ${text}`} action={copy} />
    </span>
  );
}
