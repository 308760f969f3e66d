import { expect, test } from "bun:test";
import { Markdown, withoutMarks } from "../../../views/components/markdown.tsx";

const html = (text) => String(Markdown({ text }));

test("Markdown is rendered, and HTML in it stays text", () => {
  expect(html("# Plan\n\n- [x] **a** & `<b>`\n\n| h |\n|---|\n| c &copy; |")).toBe(
    '<div class="markdown"><p class="heading">Plan</p><ul><li class="checklist">☑ <strong>a</strong> &amp; <code>&lt;b&gt;</code></li></ul>' +
      "<table><thead><tr><th>h</th></tr></thead><tbody><tr><td>c &copy;</td></tr></tbody></table></div>",
  );
  for (const text of [
    "<script>alert(1)</script>",
    "a <img src=x onerror=alert(1)> <pre><b hx-get=/></pre>",
    "[a](javascript:alert(1)) [b](JaVaScRiPt&colon;alert(1)) <javascript:alert(1)> [c](data:text/html,x) [d](//example.com)",
  ]) {
    expect(html(text).replace(/<\/?(div|p)( class="markdown")?>/g, "")).not.toContain("<");
  }
  expect(html('![logo](https://example.com/"x.png)')).toContain(
    '<a href="https://example.com/&quot;x.png" target="_blank" rel="noopener noreferrer">logo</a>',
  );
});

test("text that would overwhelm the lexer is shown as typed", () => {
  const staircase = Array.from({ length: 300 }, (_, depth) => `${"  ".repeat(depth)}- 1`).join("\n");
  const hollowTable = `${"|a".repeat(500)}\n${"|-".repeat(500)}\n${"a\n".repeat(1_000)}`;
  const repeatedAddress = `[a]: http://example.com/${"x".repeat(10_000)}\n\n${"[a]\n\n".repeat(2_000)}`;
  const endlessItem = `- a\n${"b\n".repeat(5_000)}`;
  const runs = [">", "- ", "*a ", "[", ")"].map((mark) => mark.repeat(20_000));
  for (const text of [...runs, staircase, hollowTable, repeatedAddress, endlessItem]) {
    expect(html(text)).toStartWith('<div class="markdown"><pre>');
  }
});

test("long ordinary text is rendered", () => {
  for (const text of [
    `Title\n${"-".repeat(100)}\n\n${"Some *words* and `code`.\n\n".repeat(2_000)}`,
    "- Renamed `old_name` to *new_name* (see [the diff](https://example.com))\n".repeat(600),
    `| a | b |\n|---|---|\n${"| `x_y` | *z* |\n".repeat(2_000)}`,
    `*Code:*\n\n~~~\n${"call(a_b[0] * c);\n".repeat(2_000)}~~~`,
  ]) {
    expect(html(text)).toContain("<em>");
  }
});

test("a line in a list has the words without the marks", () => {
  expect(withoutMarks("# Plan\nUse **[Redis](https://example.com)**, not `a_b`:\n\n1. One\n2. Two")).toBe(
    "Plan Use Redis, not a_b: One · Two",
  );
});
