// A checklist in the shape that its file has: items and stray lines, each with its depth and headings.
import type { Heading, Item, StrayLine, Tentacle } from "../api/types";

type Content = { item: Item; stray?: never } | { item?: never; stray: StrayLine; message: string };

export type Entry = Content & {
  line: number;
  /** The item or stray line that it is nested under. */
  outer?: Entry;
  depth: number;
  /** The outermost first. */
  headings: Heading[];
};

function read({ todoItems, warnings = [], headings = [] }: Tentacle): Entry[] {
  const contents: (Content & { line: number })[] = [
    ...todoItems.map((item) => ({ item, line: item.line })),
    ...warnings.flatMap(({ stray, line, message }) => (stray ? { stray, line, message } : [])),
  ].sort((a, b) => a.line - b.line);
  const ofItems: Entry[] = [];
  let [path, strays, passed] = [[] as Heading[], [] as Entry[], 0];

  return contents.map((content) => {
    for (let next = headings[passed]; next && next.line < content.line; next = headings[++passed]) {
      const { level } = next;
      path = [...path.filter((heading) => heading.level < level), next];
    }
    strays = strays.filter(({ stray }) => stray && stray.endLine >= content.line);
    const [parent, stray] = [ofItems[(content.item ?? content.stray).parent ?? -1], strays.at(-1)];
    const outer = (stray?.line ?? 0) > (parent?.line ?? 0) ? stray : parent;
    const entry = { ...content, outer, depth: outer ? outer.depth + 1 : 0, headings: path };
    (entry.item ? ofItems : strays).push(entry);
    return entry;
  });
}

const outlines = new WeakMap<Tentacle, Entry[]>();

export function outlineOf(tentacle: Tentacle): Entry[] {
  const outline = outlines.get(tentacle) ?? read(tentacle);
  outlines.set(tentacle, outline);
  return outline;
}

/** All that a search looks at. */
export const wordsAround = ({ item, stray, headings }: Entry) =>
  [item?.text ?? stray?.text, item?.notes, ...headings.map((heading) => heading.text)].join(" ");

export function countSubItems(items: Item[], item: Item): number {
  const family = new Set([item.index]);
  for (const { index, parent } of items) if (parent !== undefined && family.has(parent)) family.add(index);
  return family.size - 1;
}
