// Records which functions the binary runs, so that the next build can put their bytecode side by side.
import { ORDER_FILES } from "../../src/build/compile.ts";
import { Sandbox, until } from "../support/sandbox.ts";

await using box = new Sandbox();
const recording = (file) => ({ env: { BUN_BYTECODE_ORDER_OUT: file } });

const controller = box.spawn(box.home, [...box.command, "start", "--json"], recording(ORDER_FILES.controller));
await until(() => controller.output.stdout);
const { main, feature } = await box.project();
await box.json(main, "up");
await box.json(feature, "server", "switch");
// With an option, so that the parser runs too.
await box.wts(feature, "server", "status", "--all", recording(ORDER_FILES.command));
await box.json(main, "wt", "list");
// Some of an idle controller's work runs on timers.
await Bun.sleep(12_000);
await box.json(main, "stop");
await controller.done;

// `K` lines list each function that did not run. They are most of a file, and only tell those from functions added later.
for (const file of Object.values(ORDER_FILES))
  await Bun.write(file, (await Bun.file(file).text()).replace(/^K .*\n/gm, ""));
