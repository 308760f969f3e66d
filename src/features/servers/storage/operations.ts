import { existsSync, lstatSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { conflict, invalid } from "../../../core/errors.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { pageInput, pageOutput, paginate, shortenPage } from "../../../core/operations/paging.ts";
import { unlessAborted } from "../../../system/abort.ts";
import { measureDisk } from "../../../system/disk/usage.ts";
import { realPath } from "../../../system/files.ts";
import { worktreeLabel } from "../../../system/git/repository.ts";
import { git } from "../../../system/git/run.ts";
import { readManifest } from "../../../system/packages.ts";
import { isoTime } from "../../../system/time.ts";
import {
  assertPresent,
  occupantFinders,
  projectField,
  resolveScope,
  resolveWorktree,
  targetFields,
} from "../../projects/index.ts";
import { Reservations, reservedError } from "../../reservations/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { resolveSites } from "../control/targets.ts";
import { findDevScript } from "../detection/detect.ts";
import { findOtherServers } from "../process/diagnose.ts";
import { stopServerRemedy } from "../remedies.ts";
import { keptInstallSizes, Storage } from "./storage.ts";

export const getStorage = defineOperation({
  name: "get_storage",
  summary: "Disk use of each worktree: dependencies, build caches and the rest. Sizes are null until measured.",
  input: z.strictObject({
    ...projectField,
    refresh: z.boolean().default(false).describe("Measure again, even if the figures are under ten minutes old."),
    wait: z.boolean().default(false).describe("Answer only once all are measured."),
    ...pageInput,
  }),
  output: z.object({
    worktrees: z.array(
      z.object({
        worktree: z.string(),
        branch: z.string(),
        measuring: z.boolean(),
        measuredAt: z.string().nullable(),
        use: z.object({ dependencyBytes: z.int(), cacheBytes: z.int(), otherBytes: z.int() }).nullable(),
        hasNextCache: z.boolean(),
      }),
    ),
    keptInstallBytes: z.int(),
    ...pageOutput,
  }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  toolset: "admin",
  job: true,
  async handler(input, { app, caller, progress }) {
    const { repository, worktrees, project } = await resolveScope(app, input, caller);
    const storage = app.use(Storage);
    const measured = storage.update(worktrees, input.refresh);
    progress("Measuring");
    if (input.wait) await measured;
    const rows = worktrees.map((worktree) => {
      const known = worktree.missing ? undefined : storage.known.get(worktree.id);
      return {
        worktree: worktree.path,
        branch: worktreeLabel(worktree),
        measuring: storage.measuring.has(worktree.id),
        measuredAt: known ? isoTime(known.at) : null,
        use: known ?? null,
        hasNextCache: existsSync(join(worktree.path, project?.dir ?? "", ".next")),
      };
    });
    const { items, ...paging } = paginate(rows, input);
    const keptInstallBytes = app
      .contributions(keptInstallSizes)
      .reduce((sum, count) => sum + count(repository, app), 0);
    return { worktrees: items, keptInstallBytes, ...paging };
  },
  shorten: (result, input) => shortenPage("worktrees", result, input),
});

/** Throws unless `.next` in this folder is a real folder that holds only what Next.js can build again. */
async function assertDisposable(folder: string, cache: string): Promise<void> {
  const manifest = readManifest(folder);
  const dependsOnNext = "next" in { ...manifest?.dependencies, ...manifest?.devDependencies };
  if (!dependsOnNext && findDevScript(folder)?.framework?.name !== "Next.js") {
    throw invalid("not_next", `${folder} is not a Next.js app.`, "Only a Next.js app's .next can be deleted here.");
  }
  const stats = lstatSync(cache, { throwIfNoEntry: false });
  if (stats && (!stats.isDirectory() || realPath(cache) !== cache)) {
    throw conflict("cache_is_link", `${cache} is a symlink, lies behind one, or is no folder.`, "Delete it yourself.");
  }
  if (await git(folder, ["ls-files", "--", ".next"], { inAnyFolder: true })) {
    throw conflict("cache_is_tracked", `Git tracks files in ${cache}.`, "Untrack them, or delete it yourself.");
  }
  const others = await findOtherServers(folder);
  if (others.length > 0)
    throw conflict("server_running", `A server runs there: ${others.join(", ")}.`, "Stop it first.");
}

export const deleteNextCache = defineOperation({
  name: "delete_next_cache",
  summary: "Delete the .next folder of a stopped, unreserved Next.js worktree.",
  input: z.strictObject({ ...targetFields, confirm: z.literal(true, "must be true: this deletes the folder") }),
  output: z.object({ worktree: z.string(), path: z.string(), freedBytes: z.int() }),
  permission: "agent",
  accounts: "operator",
  effect: "destructive",
  toolset: "admin",
  job: true,
  async handler(input, { app, caller, about, signal, pointOfNoReturn }) {
    const { scope, sites } = await resolveSites(app, input, caller);
    const [site] = sites;
    const worktree = assertPresent(resolveWorktree(scope, input.worktreePath));
    const folder = join(worktree.path, site.project.dir);
    const path = join(folder, ".next");
    const server = app.use(ServerPool).server(site, worktree.id);
    about(path);
    const assertIdle = (): void => {
      const reservation = app.use(Reservations).current(site.project.id);
      if (reservation?.worktreeId === worktree.id) throw reservedError(site.project, reservation);
      if (server.isLive)
        throw conflict("server_running", `${server.label} is running.`, "Run `wts server stop` first.").offering(
          stopServerRemedy(server),
        );
    };
    assertIdle();
    await assertDisposable(folder, path);
    for (const find of app.contributions(occupantFinders)) {
      const run = (await find(worktree, app)).find(({ kind }) => kind === "run");
      if (run) throw conflict("worktree_busy", `${run.name} is working there.`, "Wait for it to end.");
    }
    const freedBytes = Object.values(await unlessAborted(measureDisk(path), signal)).reduce(
      (sum, bytes) => sum + bytes,
      0,
    );
    assertIdle();
    pointOfNoReturn();
    await server.whileStopped(() => rm(path, { recursive: true, force: true }));
    app.use(Storage).known.delete(worktree.id);
    return { worktree: worktree.path, path, freedBytes };
  },
});
