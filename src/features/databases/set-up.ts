import { AppError } from "../../core/errors.ts";
import { shellWord } from "../../system/text.ts";
import { WorktreeEnvironment } from "../environment/index.ts";
import { readRepositoryConfig } from "../projects/index.ts";
import type { SetupStep } from "../worktrees/index.ts";
import { CopyRecords } from "./copies/records.ts";
import { Migrations } from "./migrate.ts";
import { readSource } from "./source/source.ts";

function withRetryHint(error: unknown, path: string): unknown {
  if (!(error instanceof AppError)) return error;
  const hint = `${error.hint} The worktree is kept: \`wts wt setup ${shellWord(path)}\` then finishes it.`;
  return new AppError(error.kind, error.code, error.message, hint, { ...error.details, path });
}

/** The copies come before the set-up's commands, which may use them, and the migrations after, which need the install. */
export const setUpDatabases: SetupStep = {
  async beforeCommands({ app, signal, progress }, { repository, worktrees }, checkout) {
    // A config that cannot be read fails the commands. It must not keep a start without them from working.
    const config = await Promise.try(readRepositoryConfig, checkout.path, worktrees).catch(() => undefined);
    if (!config || Object.keys(config.databases).length === 0) return;
    const request = { repository, checkout, config, purpose: "setup", signal, progress } as const;
    await WorktreeEnvironment.open(app, request).catch((error: unknown) => {
      throw withRetryHint(error, checkout.path);
    });
  },
  async afterCommands({ app, signal, progress }, { repository, worktrees }, checkout) {
    const config = readRepositoryConfig(checkout.path, worktrees);
    const request = { repository, checkout, config, purpose: "setup", signal, progress } as const;
    for (const [name, database] of Object.entries(config.databases)) {
      const copy = app.use(CopyRecords).findPresent(checkout.id, name);
      if (copy)
        await app.use(Migrations).ensure(request, await readSource(repository, name, database), copy, { again: true });
    }
  },
};
