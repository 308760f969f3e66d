import type { App } from "../../../core/app.ts";
import type { ChangeDetector } from "../../../core/events/change-detectors.ts";
import type { EventFilter, Topic } from "../../../core/events/events.ts";
import type { Awaitable } from "../../../core/operations/operation.ts";
import { onAbort } from "../../../system/abort.ts";
import { poll } from "../../../system/watching.ts";
import { type Measured, Usage, type UsageView } from "./usage.ts";

const LOOK_MS = 500;
const SAMPLE_MS = 5_000;
/** An idle process's figures move by less than these, which is no reason to draw a page again. */
const NOTABLE = { memoryShare: 0.05, cpuPercent: 2 };

function differsNotably(before: UsageView | undefined, now: UsageView): boolean {
  return (
    !before ||
    before.processes !== now.processes ||
    Math.abs(now.memoryBytes - before.memoryBytes) > before.memoryBytes * NOTABLE.memoryShare ||
    Math.abs(now.cpuPercent - before.cpuPercent) >= NOTABLE.cpuPercent
  );
}

/** Samples what `list` gives, and publishes `topic` when the figures have moved. After an event in `on`, it samples early. */
export function usageDetector(
  topic: Topic & `${string}-usage`,
  on: EventFilter[],
  list: (app: App) => Awaitable<Measured[]>,
): ChangeDetector {
  return {
    samples: topic,
    start(app, signal) {
      const usage = app.use(Usage);
      const announced = new WeakMap<object, UsageView>();
      let dueAt = 0;
      onAbort(
        signal,
        app.events.subscribe(on, () => (dueAt = 0)),
      );
      poll(LOOK_MS, signal, async () => {
        if (performance.now() < dueAt) return;
        dueAt = performance.now() + SAMPLE_MS;
        const all = await list(app);
        await usage.sample(all);
        const views = all.flatMap((one) => {
          const view = usage.latest(one);
          return one.child && view ? { tree: one.child.tree, view, repository: one.repository } : [];
        });
        const moved = views.filter(({ tree, view }) => differsNotably(announced.get(tree), view));
        if (moved.length === 0) return;
        for (const { tree, view } of views) announced.set(tree, view);
        for (const repository of new Set(moved.map((one) => one.repository))) app.events.publish({ topic, repository });
      });
    },
  };
}
