import { existsSync } from "node:fs";
import { join } from "node:path";
import type { App } from "../../../core/app.ts";
import { Settings } from "../../../core/settings.ts";
import { report } from "../../../system/diagnostics.ts";
import { outsideAnyCall } from "../../../system/environment.ts";
import { realPath } from "../../../system/files.ts";
import { resolvePaths } from "../../../system/paths.ts";
import { queueLimits } from "../queue/limits.ts";
import { readTestSettings, type TestSettings } from "../settings.ts";
import { HomeWrites } from "./private/home-writes.ts";
import { WorkspacePool } from "./warm/pool.ts";

const TRIM_EVERY_MS = 3_600_000;

/** The controller's workspaces, kept within its limits. */
export class Workspaces {
  readonly pool: WorkspacePool;
  readonly homeWrites: HomeWrites;
  private timer: ReturnType<typeof setInterval> | undefined;

  constructor(private readonly app: App) {
    this.pool = new WorkspacePool(join(realPath(app.paths.state) ?? app.paths.state, "workspaces"));
    this.homeWrites = new HomeWrites(join(app.paths.state, "home-writes.json"), this.pool.folder);
  }

  get maxBytes(): number {
    return this.app.use(Settings).get(queueLimits).keepInstallMegabytes * 1024 * 1024;
  }

  /** The real paths of our data and state, which no run gets a copy of. */
  get ownFolders(): string[] {
    return [this.app.paths, resolvePaths()].flatMap(({ data, state }) => [data, state].map((it) => realPath(it) ?? it));
  }

  get settings(): TestSettings {
    return readTestSettings(this.app.paths);
  }

  async start(): Promise<void> {
    await this.homeWrites.recordAll().catch((error: unknown) => report("could not look for what runs left", error));
    await this.pool.removeLeftovers();
    await this.trim();
    this.timer = outsideAnyCall(() => setInterval(() => void this.trim(), TRIM_EVERY_MS).unref());
  }

  stop(): void {
    clearInterval(this.timer);
  }

  /** Applies the limits. With `unwanted`, it also deletes all that is kept for that repository. */
  async trim(unwanted?: string): Promise<void> {
    await this.pool
      .trim(this.maxBytes, (repository) => repository !== unwanted && existsSync(repository))
      .catch((error: unknown) => report("could not delete old installs", error));
  }
}
