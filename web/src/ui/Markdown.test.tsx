import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { titleOf } from "../model/format";
import { InlineMarkdown, Markdown } from "./Markdown";

const inside = (html: string) => html.replace(/^<[^>]+>|<[^>]+>$/g, "");
const inline = (text: string) => inside(renderToStaticMarkup(<InlineMarkdown text={text} />));
const block = (text: string) => inside(renderToStaticMarkup(<Markdown text={text} />));

test.each([
  ["**a** _b_ ~~c~~ `d < e`", "<strong>a</strong> <em>b</em> <del>c</del> <code>d &lt; e</code>"],
  [
    "A &amp; B &copy; &lt;b&gt; `&amp;` a&copy=1",
    "A &amp; B © &lt;b&gt; <code>&amp;amp;</code> a&amp;copy=1",
  ],
  ["(**a**), _b c_. 这是**重点**内容", "(<strong>a</strong>), <em>b c</em>. 这是<strong>重点</strong>内容"],
  ["**src/*.ts**", "<strong>src/*.ts</strong>"],
  ["&#233;&#xE9; &#9999999; &constructor;", "éé &amp;#9999999; &amp;constructor;"],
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

test.each([
  "src/pkg/__init__.py",
  "__init__ and __main__.py",
  "src/*.ts and test/*.ts",
  "*.ts, src/**/*.js and lib/**/x",
  "2*3*4",
  "~/a~ or ~/b",
])("%s is a name, not emphasis", (text) => {
  expect([inline(text), titleOf(text)]).toEqual([text, text]);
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
