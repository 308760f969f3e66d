import { eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { isControllerPort } from "../../devices/index.ts";
import { findPlaceholders, type RepositoryConfig } from "../../projects/index.ts";
import { lastingPorts } from "../tables.ts";
import { PrivatePorts } from "./private-ports.ts";

/** The NAME of each `{port.NAME}` and `{url.NAME}` anywhere in a config. */
export function listAddressedNames(config: RepositoryConfig): string[] {
  const addresses = findPlaceholders([JSON.stringify(config)]).filter(({ kind }) => kind === "port" || kind === "url");
  return addresses.flatMap(({ name }) => name ?? []);
}

/** The ports of processes and containers. They are stored, so that others can be told one before anything listens on it. */
export class LastingPorts {
  private readonly byWorktree = new Map<string, Map<string, number>>();
  private readonly changes = new Serial();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    for (const { worktreeId, name, port } of await this.app.db.select().from(lastingPorts)) {
      // The dashboard has been there since, so the next use gets another.
      if (isControllerPort(this.app, port)) continue;
      this.remember(worktreeId, name, port);
      this.app.use(PrivatePorts).keep(port);
    }
  }

  listWorktreeIds(): string[] {
    return [...this.byWorktree.keys()];
  }

  find(worktreeId: string, name: string): number | undefined {
    return this.byWorktree.get(worktreeId)?.get(name);
  }

  /** Gives one out on first use. */
  get(worktreeId: string, name: string): Promise<number> {
    return this.changes.run(worktreeId, async () => this.find(worktreeId, name) ?? this.assign(worktreeId, name));
  }

  replace(worktreeId: string, name: string): Promise<number> {
    return this.changes.run(worktreeId, () => this.assign(worktreeId, name));
  }

  forget(worktreeId: string): Promise<void> {
    return this.changes.run(worktreeId, async () => {
      const ports = this.byWorktree.get(worktreeId);
      if (!ports) return;
      await this.app.db.delete(lastingPorts).where(eq(lastingPorts.worktreeId, worktreeId));
      for (const port of ports.values()) this.app.use(PrivatePorts).free(port);
      this.byWorktree.delete(worktreeId);
    });
  }

  private async assign(worktreeId: string, name: string): Promise<number> {
    const port = await this.app.use(PrivatePorts).take();
    await this.app.db
      .insert(lastingPorts)
      .values({ worktreeId, name, port })
      .onConflictDoUpdate({ target: [lastingPorts.worktreeId, lastingPorts.name], set: { port } });
    this.app.use(PrivatePorts).free(this.find(worktreeId, name) ?? 0);
    this.remember(worktreeId, name, port);
    return port;
  }

  private remember(worktreeId: string, name: string, port: number): void {
    this.byWorktree.set(worktreeId, (this.byWorktree.get(worktreeId) ?? new Map()).set(name, port));
  }
}
