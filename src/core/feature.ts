import type { Migration } from "../system/database/migrations.ts";
import type { App } from "./app.ts";
import type { Awaitable, Operation } from "./operations/operation.ts";

export interface Contribution {
  slot: object;
  value: unknown;
}

/** A place where features plug into one that must not import them. Read it with `app.contributions(slot)`. */
export class Slot<T> {
  provide(value: T): Contribution {
    return { slot: this, value };
  }
}

export interface Feature {
  operations: Operation[];
  migrations?: Migration[];
  contributions?: Contribution[];
  /** Loads stored state. Short commands that work without a controller run this too. */
  open?(app: App): Awaitable<void>;
  /** Throws to refuse the controller's options, before any feature starts. */
  checkExposure?(app: App): void;
  /** Recovers and starts background work, in the controller only. */
  start?(app: App): Awaitable<void>;
  /** Ends what the feature runs. Features stop in the reverse of their start order. */
  stop?(app: App): Awaitable<void>;
}
