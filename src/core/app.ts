import type { Database } from "../system/database/open.ts";
import type { Paths } from "../system/paths.ts";
import { Handles } from "./callers/handles.ts";
import { Events } from "./events/events.ts";
import type { Feature, Slot } from "./feature.ts";

type Service<T> = new (app: App) => T;

/** How the controller can be reached. */
export interface Exposure {
  url: string;
  mcpUrl: string;
  /** The address to give to someone else. */
  publicUrl: string;
  /** What the dashboard listens on. */
  host: string;
  /** Every origin that the dashboard answers to. */
  origins: string[];
  /** The one of `--public-url`. */
  publicOrigin?: string;
  /** False with `--host` off loopback or with `--public-url`. */
  loopbackOnly: boolean;
  browseRoot: string;
}

/** What features share. Their own state lives in services, one instance of each. */
export class App {
  readonly events: Events = new Events();
  readonly handles: Handles;
  /** Unset in a short command that works without a controller. */
  exposure?: Exposure;
  private readonly contributed: Map<unknown, { value: unknown }[]>;
  private readonly services = new Map<Service<unknown>, unknown>();

  constructor(
    readonly paths: Paths,
    readonly db: Database,
    readonly features: Feature[],
  ) {
    this.handles = new Handles(paths);
    const all = features.flatMap((feature) => feature.contributions ?? []);
    this.contributed = Map.groupBy(all, ({ slot }): unknown => slot);
  }

  use<T>(service: Service<T>): T {
    if (!this.services.has(service)) this.services.set(service, new service(this));
    return this.services.get(service) as T;
  }

  contributions<T>(slot: Slot<T>): T[] {
    return (this.contributed.get(slot) ?? []).map(({ value }) => value as T);
  }
}
