import { expect, test } from "bun:test";
import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { mcpOverHttp, mcpOverStdio } from "./support/mcp.ts";
import { BINARY, findProgram, ROOT } from "./support/programs.ts";
import { freePort, request, Sandbox, textAt } from "./support/sandbox.ts";

async function runMainJob(box) {
  const main = box.repository();
  const feature = box.worktree(main, "feature/login");
  const port = await freePort();
  const url = `http://localhost:${port}`;

  await box.json(main, "up", "--port", String(port));
  expect(await textAt(url)).toBe("main");
  await box.json(main, "server", "switch", "feature/login");
  expect(await textAt(url)).toBe("feature/login");
  expect(await textAt(`http://main.localhost:${port}`)).toBe("main");

  const overStdio = await mcpOverStdio(box, main);
  await overStdio.call("claim_project");
  expect(await textAt(url)).toBe("main");
  const overHttp = await mcpOverHttp(box);
  expect((await overHttp.refusal("claim_project", { worktreePath: feature })).code).toBe("reserved");

  const { url: dashboard, pairingToken } = await box.controller();
  expect(await textAt(`${dashboard}/assets/htmx.js`)).toContain("hx-sse");
  expect(await textAt(`${dashboard}/ui/page`, { headers: { authorization: `Bearer ${pairingToken}` } })).toContain(
    "Claimed by",
  );

  await overStdio.client.close();
  await box.json(main, "stop");
  await expect(request(url)).rejects.toThrow();
  expect(await box.processes()).toEqual([]);
}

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
