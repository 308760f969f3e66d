import { z } from "zod";
import { readTextFile, writeAtomically } from "../../../../system/files.ts";
import { shortList } from "../../../../system/text.ts";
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

  /** Call it before a run. The function lists the folders that this run has used, and that any run has written to. */
  watch(workspace: string): () => Promise<Finding[]> {
    // The run may use what it finds, and then delete it.
    const before = this.read();
    return () => this.findDoubts(workspace, before);
  }

  private async findDoubts(workspace: string, before: Write[]): Promise<Finding[]> {
    const used = listUsedLinks(workspace).map(({ target }) => target);
    if (used.length === 0) return [];
    // A run that is still under way has recorded nothing yet.
    const links = listFolders(this.poolFolder).flatMap(listUsedLinks);
    await this.add(links.filter(({ target }) => used.includes(target)));
    const left = [...this.read(), ...before].filter(({ folder }) => used.includes(folder));
    return [...Map.groupBy(left, ({ folder }) => folder)].map(([folder, writes]) => {
      const paths = shortList([...new Set(writes.map(({ path }) => path))], 3);
      const fix =
        "delete that, `touch` it if it is yours, or list the folder in `tests.shared_folders` of your config.toml";
      return { path: folder, reason: `the run used this folder, and a run has written ${paths}: ${fix}` };
    });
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
