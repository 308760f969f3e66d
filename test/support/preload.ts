// `bun test` runs no package script, so this does what `npm test` does first, unless the binary is already fresh.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { BINARY, findChromium, ROOT } from "./programs.ts";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const builtAt = changedAt(BINARY);
const sources = ["package.json", ...new Bun.Glob("{src,views,skills}/**/*").scanSync(ROOT)];

if (!findChromium() || sources.some((file) => changedAt(join(ROOT, file)) > builtAt)) {
  for (const script of ["src/build/install.js", "test/support/prepare.ts"]) {
    execFileSync(process.execPath, [script], { cwd: ROOT, stdio: "inherit" });
  }
}
