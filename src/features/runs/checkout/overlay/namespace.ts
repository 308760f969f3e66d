import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { OwnedChild } from "../../../../core/children/children.ts";
import { MOUNT_TABLE, prepareLayers, REAL_ROOT } from "../../../../system/overlay/layers.ts";
import type { MountPlan } from "../../../../system/overlay/plan.ts";
import { type Command, commandNotFound, findProgram } from "../../../../system/processes/spawn.ts";
import { clip, plainLine } from "../../../../system/text.ts";
import type { RunHost } from "../../execution/execution.ts";

/** Where util-linux is, whatever the user's `PATH` holds. The last is NixOS's. */
const SYSTEM_PATH = "/usr/bin:/bin:/run/current-system/sw/bin";
const READY = "ready";
/** The real root must be gone before any command starts, or a clean-up of the workspace could reach into it. */
const MOUNT_AND_WAIT = `mount -a -n -c -T ${MOUNT_TABLE} && umount -l -n -c ${REAL_ROOT} && echo ${READY} && read line`;

/** Anyone but root may mount only as the root of a user namespace. */
export const NEEDS_USER_NAMESPACE: boolean = process.getuid?.() !== 0;

function findSystemProgram(name: string): string {
  const program = findProgram(name, "/", SYSTEM_PATH);
  if (!program) throw new Error(`util-linux's ${name} is not installed`);
  return program;
}

function toRefusal(output: string): Error {
  return new Error(clip(plainLine(output.split("\n")[0] ?? ""), 300));
}

/** A view of the files that has its own mounts. A process of ours holds it, and commands join that process's namespaces. */
export class MountNamespace {
  private isHeld = true;

  private constructor(private readonly holder: OwnedChild) {
    void holder.exited.then(() => {
      this.isHeld = false;
    });
  }

  /** Where the system does not allow it, this throws what the system said. */
  static async open(host: RunHost, layers: string, plan: MountPlan): Promise<MountNamespace> {
    const unshare = [findSystemProgram("unshare"), ...(NEEDS_USER_NAMESPACE ? ["--map-root-user"] : []), "--mount"];
    prepareLayers(layers, plan, NEEDS_USER_NAMESPACE);
    const ready = Promise.withResolvers<true>();
    let output = "";
    const holder = await host.spawn({
      argv: [...unshare, "--propagation=slave", "sh", "-c", MOUNT_AND_WAIT],
      cwd: layers,
      env: { PATH: SYSTEM_PATH },
      holdInput: true,
      capture: (stream) =>
        stream.setEncoding("utf8").on("data", (text: string) => {
          output += text;
          if (output.split("\n").includes(READY)) ready.resolve(true);
        }),
    });
    if ((await Promise.race([ready.promise, holder.exited])) === true) return new MountNamespace(holder);
    await holder.end();
    await holder.drained();
    throw toRefusal(output);
  }

  /** Mounting asks less of util-linux than entering does. */
  async assertEnterable(): Promise<void> {
    if (!NEEDS_USER_NAMESPACE) return;
    await this.runShell("/", { PATH: SYSTEM_PATH }, "true").catch(({ stderr = "" }: { stderr?: string }) =>
      Promise.reject(toRefusal(stderr)),
    );
  }

  async wrap({ argv, cwd, env }: Pick<Command, "argv" | "cwd" | "env">): Promise<[string, ...string[]]> {
    const [name = ""] = argv;
    const wrapped = this.enter(cwd, argv);
    // The set-up may have installed it where only the overlay sees it.
    if (!findProgram(name, cwd, env.PATH))
      await this.runShell(cwd, env, '[ -x "$(command -v -- "$0")" ]', name).catch(() =>
        Promise.reject(commandNotFound(name, cwd)),
      );
    return wrapped;
  }

  close(): Promise<void> {
    return this.holder.end();
  }

  /** Each of these programs becomes the next, so the command keeps the process id that was started. */
  private enter(cwd: string, argv: string[]): [string, ...string[]] {
    // Its process id may be someone else's by now.
    if (!this.isHeld) throw new Error("The process that held the run's overlay has ended.");
    const user = NEEDS_USER_NAMESPACE ? ["--user", "--preserve-credentials"] : [];
    const ids = NEEDS_USER_NAMESPACE ? [`--map-user=${process.getuid?.()}`, `--map-group=${process.getgid?.()}`] : [];
    const options = [`--target=${this.holder.pid}`, ...user, "--mount", findSystemProgram("unshare"), ...ids];
    return [findSystemProgram("nsenter"), ...options, `--wd=${cwd}`, "--", ...argv];
  }

  private async runShell(cwd: string, env: Command["env"], ...words: string[]): Promise<void> {
    const [program, ...args] = this.enter(cwd, ["/bin/sh", "-c", ...words]);
    await promisify(execFile)(program, args, { env });
  }
}
