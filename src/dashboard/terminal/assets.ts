// Loaded when a terminal is first opened.
import fit from "@xterm/addon-fit/lib/addon-fit.mjs" with { type: "text" };
import styles from "@xterm/xterm/css/xterm.css" with { type: "text" };
import xterm from "@xterm/xterm/lib/xterm.mjs" with { type: "text" };
import terminal from "../../../views/client/terminal/terminal.js" with { type: "text" };

/**
 * The page's policy forbids `<style>` elements and `style` attributes, and xterm.js writes both. Styles that a script
 * sets through the CSS object model are allowed, so it is made to do that: terminal.js defines `<adopted-style>`.
 */
const POLICY_REWRITES: [string, string][] = [
  ['.createElement("style")', '.createElement("adopted-style")'],
  ['.setAttribute("style",', ".style.cssText=("],
];

function fitToPolicy(source: string): string {
  return POLICY_REWRITES.reduce((text, [from, to]) => text.replaceAll(from, to), source);
}

export const TERMINAL_ASSETS: Record<string, [type: string, content: string]> = {
  "terminal.js": ["text/javascript", terminal],
  "xterm.js": ["text/javascript", fitToPolicy(xterm)],
  "fit.js": ["text/javascript", fit],
  "xterm.css": ["text/css", styles],
};
