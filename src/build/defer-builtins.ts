import type { BunPlugin } from "bun";

/** Commander needs the first for wrapping help, and the second for commands that are separate programs. */
const DEFERRED: [importLine: string, replacement: string][] = [
  [
    "import { stripVTControlCharacters } from 'node:util';",
    "const stripVTControlCharacters = (text) => process.getBuiltinModule('node:util').stripVTControlCharacters(text);",
  ],
  [
    "import childProcess from 'node:child_process';",
    "const childProcess = { get spawn() { return process.getBuiltinModule('node:child_process').spawn; } };",
  ],
];

/** Has commander load these on use, which shortens every command. If its lines change, commands only get slower. */
export const deferBuiltins: BunPlugin = {
  name: "defer-builtins",
  setup(build) {
    build.onLoad({ filter: /node_modules\/commander\/lib\/(command|help)\.js$/ }, async ({ path }) => ({
      contents: DEFERRED.reduce((source, [from, to]) => source.replace(from, to), await Bun.file(path).text()),
      loader: "js",
    }));
  },
};
