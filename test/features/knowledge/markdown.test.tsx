import { expect, test } from "bun:test";
import { Markdown } from "../../../views/components/markdown.tsx";

const html = (text) => String(Markdown({ text }));

test("Markdown is rendered, and HTML in it stays text", () => {
  expect(html("# Plan\n\n- [x] **a** & `<b>`\n\n| h |\n|---|\n| c &copy; |")).toBe(
    '<div class="markdown"><p class="heading">Plan</p><ul><li>☑ <strong>a</strong> &amp; <code>&lt;b&gt;</code></li></ul>' +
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
  for (const text of [">".repeat(60_000), "- ".repeat(30_000), "*a ".repeat(20_000), "[".repeat(60_000), staircase]) {
    expect(html(text)).toStartWith('<div class="markdown"><pre>');
  }
  expect(html(`Title\n${"-".repeat(100)}\n\n${"Some *words* and `code`.\n\n".repeat(2_000)}`)).toContain("<em>");
});
