// Markdown tokens as their author meant them. People write paths and globs without backticks.
import { characterEntitiesHtml4 } from "character-entities-html4";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";

const literal = (raw: string): Tokens.Text => ({ type: "text", raw, text: raw });

/** Whether these marks belong to a name, as in `src/*.ts and test/*.ts`, `__init__.py` or `~/a~`. */
function isPartOfName({ raw }: Token, before: string, after: string): boolean {
  const startsInName = /[\w/]$|\w\.$/.test(before) || /^\*+[./]/.test(raw);
  const endsInName = /^[\w/]|^\.\w/.test(after) || /\/\*+$/.test(raw);
  return startsInName || endsInName || /^__[a-z_\d]+__$|^~[^~]/.test(raw);
}

/** One level of tokens, with marks that are only part of a name turned back into text. */
export function asMeant(tokens: Token[]): MarkedToken[] {
  return (tokens as MarkedToken[]).flatMap((token, index) => {
    if (token.type !== "em" && token.type !== "strong" && token.type !== "del") return token;
    const before = tokens[index - 1]?.raw.slice(-2) ?? "";
    if (!isPartOfName(token, before, tokens[index + 1]?.raw ?? "")) return token;
    const mark = literal(token.raw.slice(0, token.type === "em" || /^~[^~]/.test(token.raw) ? 1 : 2));
    return [mark, ...asMeant(token.tokens), mark];
  });
}

/** HTML 5's whole table is too big for the board's script. A name that is missing here stays as typed. */
const ENTITIES = new Map([...Object.entries(characterEntitiesHtml4), ["apos", "'"]]);

export const textOf = ({ raw }: Tokens.Text) =>
  raw.replace(/&(?:#(\d+|x[\da-f]+)|(\w+));/gi, (whole, number?: string, name?: string) => {
    if (name) return ENTITIES.get(name) ?? whole;
    const code = Number(`0${number}`);
    return code >= 32 && code <= 0x10ffff ? String.fromCodePoint(code) : whole;
  });

function wordsOf(token: MarkedToken): string {
  if (token.type === "codespan" && token.text.startsWith("$ ")) return "";
  if ("tokens" in token && token.tokens) return asMeant(token.tokens).map(wordsOf).join("");
  if (token.type === "text") return textOf(token);
  return "text" in token ? token.text : " ";
}

/** One line without its markdown and its `$ command`. */
export const plainWords = (line: string) => asMeant(Lexer.lexInline(line)).map(wordsOf).join("");
