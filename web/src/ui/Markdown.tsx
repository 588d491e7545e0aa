// Markdown becomes React elements token by token, so no text is ever parsed as HTML.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode } from "react";

import { MAX_INLINE_CHARS } from "../model/format";
import { asMeant, textOf } from "../model/markdown";

const MAX_DOCUMENT_CHARS = 200_000;

const render = (tokens: Token[] = []): ReactNode =>
  createElement(Fragment, null, ...asMeant(tokens).map(renderToken));

function link(href: string, children: ReactNode) {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  );
}

function table({ header, rows }: Tokens.Table) {
  const row = (tag: string, cells: Tokens.TableCell[]) =>
    createElement("tr", null, ...cells.map((cell) => createElement(tag, null, render(cell.tokens))));
  return (
    <table>
      <thead>{row("th", header)}</thead>
      {createElement("tbody", null, ...rows.map((cells) => row("td", cells)))}
    </table>
  );
}

function renderToken(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return createElement(token.type, null, render(token.tokens));
    case "paragraph":
      return <p>{render(token.tokens)}</p>;
    case "heading":
      return createElement(`h${Math.min(token.depth + 1, 6)}`, null, render(token.tokens));
    case "list":
      return token.ordered ? (
        <ol start={token.start || 1}>{render(token.items)}</ol>
      ) : (
        <ul>{render(token.items)}</ul>
      );
    case "list_item":
      return <li className={token.task ? "task" : undefined}>{render(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token);
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return link(token.href, render(token.tokens));
    case "image":
      return link(token.href, token.text || token.href);
    case "br":
    case "hr":
      return createElement(token.type);
    case "text":
      return token.tokens ? render(token.tokens) : textOf(token);
    case "escape":
      return token.text;
    case "html":
      return token.block ? <pre>{token.raw.trimEnd()}</pre> : token.raw;
    default:
      return null;
  }
}

export const InlineMarkdown = memo(({ text }: { text: string }) => (
  <span className="inline-markdown">
    {text.length > MAX_INLINE_CHARS ? text : render(Lexer.lexInline(text))}
  </span>
));

export const Markdown = memo(({ text }: { text: string }) => (
  <div className="markdown">
    {text.length > MAX_DOCUMENT_CHARS ? <pre>{text}</pre> : render(Lexer.lex(text))}
  </div>
));
