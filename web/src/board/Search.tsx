import { Search as SearchIcon } from "lucide-react";
import { type KeyboardEvent, useRef } from "react";
import { useQueryValue } from "../state/address";
import { useShortcuts } from "../state/useShortcuts";
import { Segmented } from "../ui/Fields";
import { focusFirstItem } from "./cursor";
import { FILTERS, type Filter } from "./rows";

const OPTIONS = Object.entries(FILTERS).map(([value, { label }]) => ({ value: value as Filter, label }));

export function useNarrowing() {
  const [query, setQuery] = useQueryValue("q");
  const [shown, setFilter] = useQueryValue("show");
  return { query, setQuery, filter: OPTIONS.find(({ value }) => value === shown)?.value ?? "", setFilter };
}

function leave(event: KeyboardEvent<HTMLElement>) {
  if (!["Escape", "Enter", "ArrowDown"].includes(event.key) || event.nativeEvent.isComposing) return;
  event.currentTarget.blur();
  if (event.key === "Escape") return;
  event.preventDefault();
  focusFirstItem();
}

export function Search() {
  const { query, setQuery, filter, setFilter } = useNarrowing();
  const input = useRef<HTMLInputElement>(null);
  useShortcuts({ "/": () => input.current?.select() });
  return (
    <div className="narrowing">
      <label className="search">
        <SearchIcon />
        <input
          ref={input}
          type="search"
          aria-label="Search items"
          placeholder="Search items"
          value={query}
          onChange={(event) => setQuery(event.target.value)}
          onKeyDown={leave}
        />
        {!query && <kbd aria-hidden>/</kbd>}
      </label>
      <Segmented label="Show" value={filter} onChange={setFilter} options={OPTIONS} />
    </div>
  );
}
