import { basename, join } from "node:path";
import { AppError, failed, toAppError } from "../../../../core/errors.ts";
import { realPath } from "../../../../system/files.ts";
import { locateWrites } from "../../../../system/overlay/layers.ts";
import { type MountPlan, planMounts, withoutVanished } from "../../../../system/overlay/plan.ts";
import { isInside } from "../../../../system/paths.ts";
import type { Overlay } from "../../../../system/processes/spawn.ts";
import type { Execution, RunHost } from "../../execution/execution.ts";
import { readFileTree } from "../warm/file-tree.ts";
import { explainComplaint, needsRealUsers } from "./complaints.ts";
import { MountNamespace } from "./namespace.ts";
import { chooseRules, makeToolFolders, type RunSurroundings } from "./rules.ts";

/** Other programs delete folders and sockets at any moment, and one that is gone fails the whole mount. */
const MAX_MOUNT_ATTEMPTS = 6;

/**
 * Where a workspace's commands, servers and processes run. What they write to a covered folder is seen by all of them,
 * and by nothing else. It is mounted anew after each set-up command, since that may have begun a cache.
 */
export class RunOverlay implements Overlay {
  private stage: "setup" | "command" = "setup";
  private plan: MountPlan = { covered: [], shared: [], readOnly: [] };
  private namespace: Promise<MountNamespace> | undefined;

  private constructor(
    private readonly host: RunHost,
    private readonly layers: string,
    private readonly surroundings: RunSurroundings,
  ) {}

  /** Undefined where the user wants none, or the system has none and the user does not insist. */
  static async open(
    { host, log, restartedAt }: Execution,
    workspace: string,
    around: RunSurroundings,
  ): Promise<RunOverlay | undefined> {
    const { overlay: wanted } = around.settings;
    const isLinux = process.platform === "linux";
    if (wanted === "off" || restartedAt !== undefined || (wanted === "tools" && !isLinux)) return undefined;
    const overlay = new RunOverlay(host, join(workspace, "overlay"), around);
    try {
      if (!isLinux) throw new Error("it needs Linux");
      await makeToolFolders(around);
      await (await overlay.mount()).assertEnterable();
      return overlay;
    } catch (error) {
      await overlay.unmount();
      if (error instanceof AppError) throw error;
      const { message: cause } = toAppError(error);
      if (wanted === "all")
        throw failed(
          "overlay_unavailable",
          `This machine gives the run no overlay: ${cause}`,
          'docs/workspaces.md says what it needs. To run without one, remove `overlay = "all"` from your config.toml.',
        );
      log.note(`This run has no overlay (${cause}). docs/workspaces.md says what one needs.`);
      return undefined;
    }
  }

  async wrap(command: Parameters<Overlay["wrap"]>[0]): Promise<[string, ...string[]]> {
    return (await this.mount()).wrap(command);
  }

  explainFailure(output: string[]): string | undefined {
    const locksTheRest = this.surroundings.settings.overlay === "all";
    return output
      .values()
      .map((line) => explainComplaint(line, locksTheRest))
      .find(Boolean);
  }

  /** Whether this line of a failed run shows that it cannot work here, unless the user insists on an overlay. */
  mustBeGivenUp(line: string): boolean {
    return this.surroundings.settings.overlay === "tools" && needsRealUsers(line);
  }

  /** Whether a write to this real path stays in the overlay, or is refused. */
  protects(real: string): boolean {
    return this.surroundings.settings.overlay === "all" || this.plan.covered.some((folder) => isInside(folder, real));
  }

  /** A file that the run has written to a covered folder, outside these usual paths of the home. */
  async findWrite(ignored: string[]): Promise<string | undefined> {
    const routine = this.surroundings.home.listUsersPaths(ignored).map((path) => realPath(path) ?? path);
    for (const folder of this.plan.covered) {
      const isWanted = (path: string): boolean =>
        basename(path) !== "__pycache__" && !routine.some((state) => isInside(state, join(folder, path)));
      const written = [...(await readFileTree(locateWrites(this.layers, folder), isWanted))];
      const [path] = written.find(([, stats]) => stats.size > 0 && !stats.isDirectory()) ?? [];
      if (path) return join(folder, path);
    }
    return undefined;
  }

  /** From here on, the folders for downloads are covered too. */
  endSetup(): Promise<void> {
    this.stage = "command";
    return this.unmount();
  }

  /** Call it while nothing runs there. What was written is there again for the next command. */
  async unmount(): Promise<void> {
    const mounted = await this.namespace?.catch(() => undefined);
    this.namespace = undefined;
    await mounted?.close();
  }

  private mount(): Promise<MountNamespace> {
    this.namespace ??= this.openNamespace();
    return this.namespace;
  }

  private async openNamespace(): Promise<MountNamespace> {
    this.plan = planMounts(chooseRules(this.surroundings, this.stage));
    for (let attempt = 1; ; attempt++) {
      try {
        return await MountNamespace.open(this.host, this.layers, this.plan);
      } catch (error) {
        if (error instanceof AppError || attempt === MAX_MOUNT_ATTEMPTS) throw error;
        this.plan = withoutVanished(this.plan);
      }
    }
  }
}
