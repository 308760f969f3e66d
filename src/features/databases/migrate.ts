import { rmSync } from "node:fs";
import { join } from "node:path";
import type { App } from "../../core/app.ts";
import { Children } from "../../core/children/children.ts";
import { failed } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { unlessAborted } from "../../system/abort.ts";
import { childEnvironment } from "../../system/environment.ts";
import { findCause } from "../../system/failing-lines.ts";
import { Log } from "../../system/log.ts";
import { NO_IMPLICIT_INSTALL } from "../../system/packages.ts";
import { describeExit } from "../../system/processes/spawn.ts";
import { clip, shellWord } from "../../system/text.ts";
import { type EnvironmentRequest, WorktreeEnvironment } from "../environment/index.ts";
import { locateCopy } from "./copies/names.ts";
import { CopyRecords } from "./copies/records.ts";
import { scratchFolder } from "./engines/scratch.ts";
import type { Source } from "./source/source.ts";
import { assertLeadsToCopy, assertMigratesCopy } from "./source/uses.ts";
import type { Copy } from "./tables.ts";

const TIMEOUT_MINUTES = 30;

/** Runs each copy's `migrate` command, once. */
export class Migrations {
  private readonly locks = new Serial();
  private readonly failures = new WeakSet<Copy>();

  constructor(private readonly app: App) {}

  hasFailed(copy: Copy): boolean {
    return this.failures.has(copy);
  }

  /** With `again`, also a copy that has been migrated before. */
  ensure(request: EnvironmentRequest, source: Source, copy: Copy, { again = false } = {}): Promise<void> {
    const migrate = async (): Promise<void> => {
      if (copy.state === "ready" && !again) return;
      await this.run(request, source, copy).catch((error: unknown) => {
        if (!request.signal?.aborted) this.failures.add(copy);
        throw error;
      });
      this.failures.delete(copy);
      await this.app.use(CopyRecords).update(copy, { state: "ready" });
    };
    return this.locks.run(copy.id, migrate, request.signal);
  }

  private async run(request: EnvironmentRequest, source: Source, copy: Copy): Promise<void> {
    const { app } = this;
    const { repository, checkout, config, run, signal, progress } = request;
    const { migrate, dir } = source.config;
    if (!migrate) return;
    assertMigratesCopy(source, config);
    assertLeadsToCopy(source, config);
    // As a part of the set-up it gets the copies as they are, and so does not wait for itself.
    const environment = await WorktreeEnvironment.open(app, {
      repository,
      checkout,
      config,
      run,
      signal,
      purpose: "setup",
    });
    const argv = await environment.fillCommand(migrate);
    const command = clip(environment.hideSecrets(argv.map(shellWord).join(" ")), 300);
    progress?.(`Migrating the database ${source.name}: ${command}`);
    // The copy's own variables come last, so that nothing in [env] leads a migration to the source.
    const own = source.variables(locateCopy(copy, checkout.path));
    const env = { ...childEnvironment(), ...NO_IMPLICIT_INSTALL, ...environment.variables, ...own };

    using cleanup = new DisposableStack();
    const log = new Log(join(scratchFolder(app), `${copy.id}.log`), () => {});
    cleanup.defer(() => {
      log.close();
      for (const file of [log.file, `${log.file}.1`]) rmSync(file, { force: true });
    });
    const cwd = join(checkout.path, dir);
    const logStart = log.cursor;
    const child = await app.use(Children).spawn({
      argv,
      cwd,
      env,
      overlay: environment.overlay,
      capture: (stream) => log.capture(stream, environment.secrets),
    });
    const timer = setTimeout(() => void child.end(), TIMEOUT_MINUTES * 60_000);
    cleanup.defer(() => clearTimeout(timer));
    const exit = await unlessAborted(child.exited, signal).finally(child.end);
    await child.drained();
    if (exit.code === 0) return;
    const hint = run
      ? "Mend the migration, and run the tests again. Each run migrates a new copy of the source."
      : "Mend the cause, then run `wts wt setup`, which installs and migrates again. `wts db reset` starts from a new copy.";
    const details = { log: findCause(log.since(logStart)) };
    throw failed(
      "migration_failed",
      `The migration \`${command}\` of the database ${source.name} ${describeExit(exit)}.`,
      hint,
      details,
    );
  }
}
