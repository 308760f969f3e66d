import { rmSync } from "node:fs";
import { join } from "node:path";
import type { App } from "../../core/app.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { childEnvironment, type Environment, givenSearchPath } from "../../system/environment.ts";
import { isDirectory, makePrivateFolder } from "../../system/files.ts";
import type { WorktreeRef } from "../../system/git/repository.ts";
import { digest } from "../../system/secrets.ts";
import { Tmux } from "../agents/index.ts";

/** A worktree's shell runs in a tmux server of its own, so that it outlasts the page and the controller. */
export class Shells {
  private readonly changes = new Serial();

  constructor(private readonly app: App) {}

  async isRunning(worktreeId: string): Promise<boolean> {
    return isDirectory(this.folder(worktreeId)) && this.tmux(worktreeId).isRunning();
  }

  /** Starts it unless it runs, and returns the command that joins it. */
  open(
    { id, path }: WorktreeRef,
    readVariables: () => Promise<Environment>,
  ): Promise<{ command: string[]; directory: string }> {
    return this.changes.run(id, async () => {
      const joining = { command: this.tmux(id).attachCommand, directory: this.folder(id) };
      if (await this.isRunning(id)) return joining;
      const variables = await readVariables();
      makePrivateFolder(this.folder(id));
      const shell = childEnvironment().SHELL || process.env.SHELL || "/bin/sh";
      await this.tmux(id).open([shell, "-i"], { name: "shell", directory: path, variables });
      return joining;
    });
  }

  end(worktreeId: string): Promise<void> {
    return this.changes.run(worktreeId, async () => {
      if (await this.isRunning(worktreeId)) await this.tmux(worktreeId).close();
      rmSync(this.folder(worktreeId), { recursive: true, force: true });
    });
  }

  private folder(worktreeId: string): string {
    return join(this.app.paths.state, "shells", digest(worktreeId));
  }

  private tmux(worktreeId: string): Tmux {
    return new Tmux(this.folder(worktreeId), givenSearchPath() ?? null);
  }
}
