/** Deeper rows are not indented further, or a phone would have no room for their text. */
const MAX_INDENT = 5;

export const indentOf = (depth: number) => ({ marginLeft: Math.min(depth, MAX_INDENT) * 24 });
