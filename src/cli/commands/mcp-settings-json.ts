import {
  applyEdits,
  findNodeAtLocation,
  modify,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type { SettingsFormat } from "./mcp-settings.ts";

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

interface Layout {
  newline: string;
  indent: string;
}

function layoutOf(text: string): Layout {
  return { newline: text.includes("\r\n") ? "\r\n" : "\n", indent: text.match(/^[ \t]+(?=")/m)?.[0] ?? "  " };
}

/** Adds a first property. jsonc-parser's `modify` would reformat its neighbour, and part it from its comment. */
function insert(text: string, object: Node, key: string, value: unknown, depth: number): string {
  const { newline, indent } = layoutOf(text);
  const start = newline + indent.repeat(depth);
  const property = `"${key}": ${JSON.stringify(value, null, indent)}`.replaceAll("\n", start);
  const afterBrace = text.slice(object.offset + 1).match(/^[ \t]*(\/\/[^\r\n]*)?(?=\r?\n)/)?.[0];
  const at = object.offset + 1 + (afterBrace?.length ?? 0);
  const closing = afterBrace === undefined ? newline + indent.repeat(depth - 1) : "";
  return text.slice(0, at) + start + property + (object.children?.length ? "," : closing) + text.slice(at);
}

/** JSON, with the comments and trailing commas that several clients allow. */
export const jsonSettings: SettingsFormat = {
  parse(text) {
    const errors: ParseError[] = [];
    const document: unknown = parse(text, errors, LENIENT);
    if (!errors[0]) return document === undefined ? {} : document;
    const line = text.slice(0, errors[0].offset).split("\n").length;
    const problem = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    throw new Error(`${problem.toLowerCase()} on line ${line}`);
  },

  edit(text, [key, name], entry, changed) {
    const { newline, indent } = layoutOf(text);
    const root = parseTree(text, [], LENIENT);
    if (!root) return this.edit(`${text}${newline}{}${newline}`, [key, name], entry, changed);
    const servers = findNodeAtLocation(root, [key]);
    if (!servers) return insert(text, root, key, { [name]: entry }, 1);
    const present = findNodeAtLocation(servers, [name]);
    if (!present && servers.type === "object") return insert(text, servers, name, entry, 2);

    const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length, eol: newline };
    const set = (source: string, path: string[], value: unknown): string =>
      applyEdits(source, modify(source, path, value, { formattingOptions }));
    if (!present) return set(text, [key], { [name]: entry });
    if (present.type !== "object") return set(text, [key, name], entry);
    return changed.reduce((source, field) => set(source, [key, name, field], entry[field]), text);
  },
};
