import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { until } from "./wait.ts";

/** Runs `wts demo` until the sandbox ends. Its files are all under `folder`. */
export async function startDemo(box, ...flags) {
  const folder = join(box.root, "tmp");
  mkdirSync(folder, { recursive: true });
  const running = box.spawn(box.home, [...box.command, "demo", "--json", ...flags], { env: { TMPDIR: folder } });
  await until(() => running.output.stdout.endsWith("\n") || running.child.exitCode !== null, 110_000);
  const { error, ...demo } = JSON.parse(running.output.stdout);
  if (error) throw new Error(error.message);
  return { ...running, ...demo, folder };
}
