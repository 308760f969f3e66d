import { z } from "zod";
import { readTextFile, writeAtomically } from "../../../../system/files.ts";
import type { Finding } from "../../model.ts";
import { listFolders } from "../warm/workspace.ts";
import { findWrites, listUsedLinks, readStats, type WatchedLink, type Write } from "./watched-links.ts";

const storedWrites = z.array(z.object({ folder: z.string(), path: z.string(), changedAt: z.number() }));

/** What runs have left in the user's folders through their own homes. Each is forgotten once someone else changes it. */
export class HomeWrites {
  constructor(
    private readonly file: string,
    private readonly poolFolder: string,
  ) {}

  /** Call it when a workspace's run is over. */
  record(workspace: string): Promise<void> {
    return this.add(listUsedLinks(workspace));
  }

  /** For the runs that a crash has ended. */
  recordAll(): Promise<void> {
    return this.add(listFolders(this.poolFolder).flatMap(listUsedLinks));
  }

  /** Call it before a run. The function lists what any run has written in the folders that this one has used. */
  watch(workspace: string, sharedFolders: string[], note: (text: string) => void): () => Promise<Finding[]> {
    // The run may use what it finds, and then delete it.
    const before = this.read();
    return async () => {
      const writes = await this.findInUsedFolders(workspace, before);
      const folders = [...new Set(writes.map(({ folder }) => folder))];
      // One whole setting, since TOML allows a key only once.
      const setting = `shared_folders = ${JSON.stringify([...sharedFolders, ...folders])}`;
      if (folders.length > 0)
        note(
          `This run used ${folders.join(", ")}, where something was written during a run. If a run wrote it, delete it. ` +
            `If you did, \`touch\` it. If a tool always writes there, put \`${setting}\` under [tests] in your own config.toml.`,
        );
      return writes.map(({ path }) => ({ path, reason: "written in your home during a run; the log says what to do" }));
    };
  }

  private async findInUsedFolders(workspace: string, before: Write[]): Promise<Write[]> {
    const used = listUsedLinks(workspace).map(({ target }) => target);
    if (used.length === 0) return [];
    // A run that is still under way has recorded nothing yet.
    const links = listFolders(this.poolFolder).flatMap(listUsedLinks);
    await this.add(links.filter(({ target }) => used.includes(target)));
    return [...this.read(), ...before].filter(({ folder }) => used.includes(folder));
  }

  private async add(links: WatchedLink[]): Promise<void> {
    const found: Write[] = [];
    for (const link of links) found.push(...(await findWrites(link)));
    if (found.length === 0) return;
    const byPath = new Map([...this.read(), ...found].map((write) => [`${write.folder}\0${write.path}`, write]));
    writeAtomically(this.file, JSON.stringify([...byPath.values()]));
  }

  private read(): Write[] {
    const writes = storedWrites.parse(JSON.parse(readTextFile(this.file, Number.POSITIVE_INFINITY) ?? "[]"));
    return writes.filter(({ path, changedAt }) => readStats(path)?.ctimeMs === changedAt);
  }
}
