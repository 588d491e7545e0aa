import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { InlineMarkdown, Markdown } from "./Markdown";

const inside = (html: string) => html.replace(/^<[^>]+>|<[^>]+>$/g, "");
const inline = (text: string) => inside(renderToStaticMarkup(<InlineMarkdown text={text} />));
const block = (text: string) => inside(renderToStaticMarkup(<Markdown text={text} />));

test.each([
  ["**a** _b_ ~~c~~ `d < e`", "<strong>a</strong> <em>b</em> <del>c</del> <code>d &lt; e</code>"],
  ["Vec<String> && \\*", "Vec&lt;String&gt; &amp;&amp; *"],
  ["<img src=x onerror=f()>", "&lt;img src=x onerror=f()&gt;"],
  ["[a](javascript:f)", '<span title="javascript:f">a</span>'],
  ["[a](/api/shutdown)", '<span title="/api/shutdown">a</span>'],
  [
    "![a](https://example.com/p.png)",
    '<a href="https://example.com/p.png" target="_blank" rel="noreferrer noopener">a</a>',
  ],
])("%s", (text, html) => {
  expect(inline(text)).toBe(html);
});

test("a document has its blocks, with HTML as text", () => {
  expect(block("# T\n\n- [x] a\n\n<script>f()</script>\n\n|h|\n|-|\n|c|\n")).toBe(
    '<h2>T</h2><ul><li class="task">☑ a</li></ul><pre>&lt;script&gt;f()&lt;/script&gt;</pre>' +
      "<table><thead><tr><th>h</th></tr></thead><tbody><tr><td>c</td></tr></tbody></table>",
  );
});

test("text too long to parse quickly is shown as it is", () => {
  const text = "*a* ".repeat(2500);
  expect(inline(text)).toBe(text);
});
