import { expect, setSystemTime, spyOn, test } from "bun:test";
import { PERSON } from "../../../src/core/callers/caller.ts";
import { Projects } from "../../../src/features/projects/index.ts";
import { Reservations } from "../../../src/features/reservations/index.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { openInProcess } from "../knowledge/support.ts";

test("a claim that runs out in the middle of a rival's call gives a refusal, and then the project", async () => {
  await using box = new Sandbox();
  const { id, main } = await box.project();
  await box.json(main, "stop");
  const { app } = await openInProcess(box);
  const store = app.use(Reservations);
  const claim = (name) =>
    store.reserve(
      app.use(Projects).byId(id),
      { id: name, worktreeId: "main", worktree: main, leaseMs: 60_000 },
      { caller: { ...PERSON, role: "agent", id: name, via: "api" } },
    );

  await claim("first");
  box.defer(() => setSystemTime());
  spyOn(store, "find").mockImplementationOnce(async () => void setSystemTime(Date.now() + 61_000));
  await expect(claim("rival")).rejects.toMatchObject({ code: "reserved" });
  expect(await claim("rival")).toMatchObject({ id: "rival" });
  await store.release(store.current(id), "released", { ...PERSON, via: "api" });
});
