import { expect, test } from "bun:test";
import { join } from "node:path";
import { App } from "../../src/core/app.ts";
import { Children } from "../../src/core/children/children.ts";
import { migrations } from "../../src/core/migrations/index.ts";
import { openDatabase } from "../../src/system/database/open.ts";
import { isRunning, Sandbox } from "../support/sandbox.ts";

test("ending all children ends one that is just starting, and refuses the next", async () => {
  await using box = new Sandbox();
  const db = await openDatabase(join(box.root, "store.db"), migrations);
  box.defer(() => db.$client.close());
  const children = new App({ data: box.root }, db, []).use(Children);
  const command = { argv: ["sleep", "600"], cwd: box.home, env: box.env, capture: (stream) => stream.resume() };

  const starting = children.spawn(command);
  await children.endAll();
  expect(await isRunning((await starting).pid)).toBe(false);
  await expect(children.spawn(command)).rejects.toMatchObject({ code: "shutting_down" });
});
