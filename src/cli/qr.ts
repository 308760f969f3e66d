import { renderUnicodeCompact } from "uqr";

/** The blocks are the light modules. With colour they are white on black whatever the terminal's theme. */
export function qrCode(text: string): string {
  return renderUnicodeCompact(text, { ecc: "L", border: 4 }).replace(/.+/g, "\x1b[38;5;231;48;5;16m$&\x1b[0m");
}
