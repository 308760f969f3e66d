import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import type { App } from "../../../core/app.ts";
import { Children, type OwnedChild } from "../../../core/children/children.ts";
import { type AppError, failed, toAppError } from "../../../core/errors.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { report } from "../../../system/diagnostics.ts";
import { neutralEnvironment } from "../../../system/environment.ts";
import { makePrivateFolder, writeAtomically } from "../../../system/files.ts";
import { Log } from "../../../system/log.ts";
import type { ClusterSetup, OwnServer } from "../settings.ts";
import type { WorkerRow } from "../tables.ts";
import { renderConfig, SERVER_FILES } from "./config.ts";

const ANSWER_WAIT_MS = 60_000;
const RESTART_MS = { first: 250, most: 15_000 };

/** Keeps the controller's own `nats-server` running, with the workers that are invited now. */
export class ServerSupervisor {
  /** Why it is not running. */
  problem?: AppError;
  private child?: OwnedChild;
  private readonly folder: string;
  private readonly log: Log;
  private readonly changes = new Serial();
  private readonly stopping = new AbortController();
  private hearLine = (_line: string): void => {};

  constructor(
    private readonly app: App,
    private readonly setup: ClusterSetup & { server: OwnServer },
    private readonly listWorkers: () => WorkerRow[],
  ) {
    this.folder = join(app.paths.state, "cluster", "server");
    this.log = new Log(join(this.folder, "nats.log"), () => {});
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  /** Resolves once the server is ready, or throws. Either way it is started again whenever it ends, until `stop`. */
  start(): Promise<void> {
    const first = this.launch();
    void this.keepRunning(first);
    return first;
  }

  /** Resolves once the server goes by the present workers. It has then cut off any that was removed. */
  reload(): Promise<void> {
    return this.changes.run("server", async () => {
      const { child } = this;
      if (!child) return;
      this.writeConfig();
      // A server that does not confirm is ended, and its successor reads the file.
      await this.untilLogged(child, "Reloaded server configuration", () => process.kill(child.pid, "SIGHUP")).catch(
        () => child.end(),
      );
    });
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.changes.run("server", async () => this.child?.end());
    this.log.close();
  }

  private writeConfig(): void {
    const { id, server } = this.setup;
    writeAtomically(join(this.folder, SERVER_FILES.config), renderConfig(id, server, this.listWorkers()));
  }

  private launch(): Promise<void> {
    return this.changes.run("server", async () => {
      if (this.stopping.signal.aborted) return;
      const { access, server } = this.setup;
      makePrivateFolder(this.folder);
      writeAtomically(join(this.folder, SERVER_FILES.certificate), access.certificate ?? "");
      writeAtomically(join(this.folder, SERVER_FILES.key), server.key);
      this.writeConfig();
      const early: string[] = [];
      this.hearLine = (line) => early.push(line);
      const child = await this.app.use(Children).spawn({
        argv: [server.program, "--config", SERVER_FILES.config],
        cwd: this.folder,
        env: neutralEnvironment(),
        capture: (input) => {
          this.log.capture(input);
          createInterface({ input }).on("line", (line) => this.hearLine(line));
        },
      });
      await this.untilLogged(child, "Server is ready", () => early.forEach(this.hearLine)).catch(async (error) => {
        await child.end();
        throw error;
      });
      this.child = child;
      this.problem = undefined;
    });
  }

  private async untilLogged(child: OwnedChild, text: string, cause: () => void): Promise<void> {
    const heard = Promise.withResolvers<boolean>();
    this.hearLine = (line) => {
      if (line.includes(text)) heard.resolve(true);
      else if (line.includes("Failed to reload")) heard.resolve(false);
    };
    cause();
    const timer = setTimeout(heard.resolve, ANSWER_WAIT_MS, false);
    const hasLogged = await Promise.race([heard.promise, child.exited.then(() => child.drained()).then(() => false)]);
    clearTimeout(timer);
    if (hasLogged) return;
    const log = this.log.read({ maxLines: 3 }).lines;
    const hint = `Choose another --host or --port with \`wts cluster init\`, or read ${this.log.file}.`;
    throw failed("nats_server_failed", `nats-server did not start: ${log.at(-1) ?? "it printed nothing"}`, hint, {
      log,
    });
  }

  private async keepRunning(first: Promise<void>): Promise<void> {
    const { signal } = this.stopping;
    let pause = RESTART_MS.first;
    for (let launched = first; !signal.aborted; launched = this.launch()) {
      try {
        await launched;
        const { child } = this;
        await child?.exited;
        this.child = undefined;
        await child?.end();
        pause = RESTART_MS.first;
      } catch (error) {
        if (!this.problem) report("nats-server did not start", toAppError(error).message);
        this.problem = toAppError(error);
        pause = Math.min(pause * 2, RESTART_MS.most);
      }
      await delay(pause, undefined, { signal }).catch(() => {});
    }
  }
}
