import { expect, test } from "bun:test";
import { sharedSandbox } from "../worktrees/support.ts";
import { gatedRepository } from "./support.ts";

const { box } = sharedSandbox();

test("a run of the target by itself is named after the target", async () => {
  const { main, task, land } = gatedRepository(box, { "bad-main": "" });
  task("a");
  const { reason } = (await land("a")).a;
  expect(reason.code).toBe("target_failing");
  const { stdout } = await box.wts(main, "test", "logs", reason.runId);
  expect(stdout).toContain("Checking out main in a temporary workspace");
});
