import Anser from "anser";
import type { Html } from "./basics.tsx";

function Coloured({ line }: { line: string }): Html {
  // Classes, because the CSP allows no inline style. JSX escapes the text.
  const parts = Anser.ansiToJson(line, { use_classes: true, remove_empty: true }).map(
    ({ content, fg, decorations }) => {
      const classes = [fg, ...decorations.map((decoration) => `ansi-${decoration}`)].filter(Boolean).join(" ");
      return classes ? <span class={classes}>{content}</span> : content;
    },
  );
  return (
    <>
      {parts}
      {"\n"}
    </>
  );
}

/** Output with its colours. It follows its tail until the reader scrolls up. */
export function LogView({ id, label, lines }: { id: string; label: string; lines: string[] }): Html {
  return (
    <pre id={id} class="log" role="log" aria-live="off" aria-label={label} tabindex={0} data-follow="">
      {lines.map((line) => (
        <Coloured line={line} />
      ))}
    </pre>
  );
}
