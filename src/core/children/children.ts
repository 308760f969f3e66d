import { eq } from "drizzle-orm";
import { report } from "../../system/diagnostics.ts";
import { type Child, type Command, spawnTree } from "../../system/processes/spawn.ts";
import { ProcessTree } from "../../system/processes/tree.ts";
import { randomId } from "../../system/secrets.ts";
import type { App } from "../app.ts";
import { shuttingDown } from "../errors.ts";
import { ownedProcesses } from "../tables.ts";

export interface OwnedChild extends Child {
  /** Ends the whole tree and forgets it. Call it also after the command has exited by itself. */
  end(): Promise<void>;
}

/** Starts process trees that must not outlive the controller, and records them so that a crash orphans none. */
export class Children {
  private readonly live = new Set<OwnedChild>();
  private readonly starting = new Set<Promise<OwnedChild>>();
  private closed = false;

  constructor(private readonly app: App) {}

  async spawn(command: Command): Promise<OwnedChild> {
    if (this.closed) throw shuttingDown();
    const started = this.start(command);
    this.starting.add(started);
    return started.finally(() => this.starting.delete(started));
  }

  private async start(command: Command): Promise<OwnedChild> {
    const { db } = this.app;
    const mark = randomId(16);
    const row = eq(ownedProcesses.mark, mark);
    const forget = (): Promise<unknown> =>
      db
        .delete(ownedProcesses)
        .where(row)
        .catch((error: unknown) => report("could not forget a process", error));

    // The mark is stored first: it alone finds the tree if we crash right after the spawn.
    await db.insert(ownedProcesses).values({ mark });
    const child = await spawnTree(command, mark).catch(async (error: unknown) => {
      await forget();
      throw error;
    });
    void db
      .update(ownedProcesses)
      .set({ leader: child.tree.leader })
      .where(row)
      .catch((error: unknown) => report("could not record a process", error));

    let ending: Promise<void> | undefined;
    const end = async (): Promise<void> => {
      await child.tree.end();
      child.closeInput();
      this.live.delete(owned);
      await forget();
    };
    const owned: OwnedChild = { ...child, end: () => (ending ??= end()) };
    this.live.add(owned);
    return owned;
  }

  /** Every process of every tree that is running. */
  async listPids(): Promise<number[]> {
    const members = await Promise.all([...this.live].map(({ tree }) => tree.members()));
    return members.flat().map(({ pid }) => pid);
  }

  /** Ends what a crashed controller left behind. */
  async endLeftovers(): Promise<void> {
    const rows = await this.app.db.select().from(ownedProcesses);
    await Promise.all(rows.map(({ mark, leader }) => new ProcessTree(mark, leader ?? undefined).end()));
    await this.app.db.delete(ownedProcesses);
  }

  /** Ends every tree, those that are just starting too, and refuses new ones from now on. */
  async endAll(): Promise<void> {
    this.closed = true;
    await Promise.allSettled(this.starting);
    await Promise.all([...this.live].map((child) => child.end()));
  }
}
