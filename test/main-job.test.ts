import { expect, test } from "bun:test";
import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { runMainJob } from "./support/main-job.ts";
import { BINARY, findProgram, ROOT } from "./support/programs.ts";
import { freePort, Sandbox } from "./support/sandbox.ts";

test("the binary does the main job alone in an empty folder", async () => {
  await using box = new Sandbox();
  const folder = join(box.root, "alone");
  mkdirSync(folder);
  copyFileSync(BINARY, join(folder, "wts"));
  box.command = [join(folder, "wts")];
  await runMainJob(box);
  expect(readdirSync(folder)).toEqual(["wts"]);
});

test("the source does the main job under Deno", async () => {
  await using box = new Sandbox();
  box.command = [findProgram("deno"), "run", "-A", join(ROOT, "src/main.ts")];
  Object.assign(box.env, { DENO_NO_UPDATE_CHECK: "1", HTTP_PROXY: `http://127.0.0.1:${await freePort()}` });
  await runMainJob(box);
});
