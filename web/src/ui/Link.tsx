import type { ComponentProps, MouseEvent } from "react";
import { addressOf, navigate } from "../state/address";

type Props = ComponentProps<"a"> & { href: string; isCurrent?: boolean };

/** A link within the deck. */
export function Link({ href, isCurrent, ...props }: Props) {
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(href);
  }
  return (
    <a href={addressOf(href)} onClick={follow} aria-current={isCurrent ? "page" : undefined} {...props} />
  );
}
