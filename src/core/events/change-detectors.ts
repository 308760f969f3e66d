import { report } from "../../system/diagnostics.ts";
import { outsideAnyCall } from "../../system/environment.ts";
import type { App } from "../app.ts";
import { Slot } from "../feature.ts";
import type { Topic } from "./events.ts";

/** Publishes the events of something that changes outside the controller. It runs only while an event stream is open. */
export interface ChangeDetector {
  /** Set if it takes samples of this topic. That has a cost, so a stream has to ask for it. */
  samples?: Topic;
  /** It ends when the signal aborts. */
  start(app: App, signal: AbortSignal): void;
}

export const changeDetectors: Slot<ChangeDetector> = new Slot();

/** Runs each detector once, however many streams need it. */
export class ChangeDetectors {
  private readonly running = new Map<ChangeDetector, { users: number; abort: AbortController }>();

  constructor(private readonly app: App) {}

  /** Those of these topics that have events only on request. */
  sampledAmong(topics: Topic[]): Topic[] {
    const all = this.app.contributions(changeDetectors);
    return all.flatMap(({ samples }) => (samples && topics.includes(samples) ? samples : []));
  }

  /** Returns the function that says they are no longer needed. */
  keepRunning(sampledTopics: string[]): () => void {
    const all = this.app.contributions(changeDetectors);
    const needed = all.filter(({ samples }) => !samples || sampledTopics.includes(samples));
    for (const detector of needed) this.addUser(detector);
    return () => {
      for (const detector of needed) this.removeUser(detector);
    };
  }

  private addUser(detector: ChangeDetector): void {
    const run = this.running.get(detector) ?? { users: 0, abort: new AbortController() };
    this.running.set(detector, run);
    if (++run.users > 1) return;
    try {
      outsideAnyCall(() => detector.start(this.app, run.abort.signal));
    } catch (error) {
      report("could not watch for changes", error);
    }
  }

  private removeUser(detector: ChangeDetector): void {
    const run = this.running.get(detector);
    if (!run || --run.users > 0) return;
    run.abort.abort();
    this.running.delete(detector);
  }
}
