import { outsideAnyCall } from "../../system/environment.ts";
import type { Caller } from "../callers/caller.ts";
import { overLimit } from "../errors.ts";
import type { Awaitable } from "../operations/operation.ts";

/** The id or path of the thing that changed. */
export interface Subject {
  subject: string;
}

/** Every topic, with what its events carry. A feature adds its own in its `topics.ts`. */
export interface Topics {
  audit: object;
  /** The subject is the job's id. */
  jobs: Subject;
  /** The subject is the setting's key. */
  settings: Subject;
}

export type Topic = keyof Topics;

interface Audience {
  /** Limits whose event streams get it. */
  audience?(caller: Caller): Awaitable<boolean>;
  /** For an event whose subject does not tell which repository it is about, or no longer. */
  repository?: string;
}

/** Says that something changed, never what: listeners read the new state through an operation. */
export type AppEvent<T extends Topic = Topic> = { [Name in T]: { topic: Name } & Topics[Name] & Audience }[T];

/** The events of a topic: all of them, or those about one subject. */
export type EventFilter<T extends Topic = Topic> = {
  [Name in T]: { topic: Name; subject?: Topics[Name] extends Subject ? string : never };
}[T];

export interface Wait<T> {
  /** The events after which `read` may give another value. */
  on: EventFilter[];
  read(): Awaitable<T>;
  until(value: T): boolean;
  ms: number;
  signal?: AbortSignal;
}

type Listener<T extends Topic = Topic> = (event: AppEvent<T>) => void;

export const MAX_WAITERS = 256;

function matches(event: AppEvent, { topic, subject }: EventFilter): boolean {
  return event.topic === topic && (subject === undefined || ("subject" in event && event.subject === subject));
}

export class Events {
  private readonly listeners = new Set<Listener>();
  private waiters = 0;

  publish(event: AppEvent): void {
    outsideAnyCall(() => {
      for (const listener of [...this.listeners]) listener(event);
    });
  }

  /** Returns the function that ends the subscription. */
  subscribe<T extends Topic>(filters: (EventFilter & { topic: T })[], listener: Listener<T>): () => void {
    return this.subscribeToAll((event) => {
      if (filters.some((filter) => matches(event, filter))) listener(event as AppEvent<T>);
    });
  }

  /** For an adapter that passes events on. */
  subscribeToAll(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Reads again after each event in `on`, until the value is accepted or time is up. Returns the last value read. */
  async waitFor<T>({ on, read, until, ms, signal }: Wait<T>): Promise<T> {
    if (this.waiters >= MAX_WAITERS) {
      throw overLimit("too_many_waiters", `${MAX_WAITERS} calls are already waiting.`, "Try again in a few seconds.");
    }
    let changed = false;
    let over = ms <= 0 || signal?.aborted;
    let wake = (): void => {};
    const end = (): void => {
      over = true;
      wake();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
    const unsubscribe = this.subscribe(on, () => {
      changed = true;
      wake();
    });
    this.waiters++;
    try {
      for (;;) {
        changed = false;
        const value = await read();
        if (over || until(value)) return value;
        if (!changed) await new Promise<void>((resolve) => (wake = resolve));
      }
    } finally {
      this.waiters--;
      unsubscribe();
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
    }
  }
}
