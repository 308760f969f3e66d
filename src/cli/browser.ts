import { spawn } from "node:child_process";
import { join } from "node:path";
import { html } from "hono/html";
import { writeAtomically } from "../system/files.ts";
import { resolvePaths } from "../system/paths.ts";
import { showProgress } from "./output.ts";

/** Opens a link by way of a private file that redirects to it: other users can read a command's arguments. */
export async function openInBrowser(link: string, env: NodeJS.ProcessEnv = process.env): Promise<void> {
  const file = join(resolvePaths().state, "open.html");
  writeAtomically(file, String(html`<!doctype html><meta http-equiv="refresh" content="0;url=${link}">`));
  const opener = process.env.BROWSER || (process.platform === "darwin" ? "open" : "xdg-open");
  const child = spawn(opener, [file], { env, detached: true, stdio: "ignore" });
  await new Promise<void>((resolve) => {
    child.on("spawn", resolve).on("error", () => {
      showProgress(`Could not run ${opener}. Open this link yourself:`);
      resolve();
    });
  });
  child.unref();
}
