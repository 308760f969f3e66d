import type { App } from "../../../core/app.ts";
import type { Caller } from "../../../core/callers/caller.ts";
import { errorCode } from "../../../core/errors.ts";
import type { RepositoryConfig } from "../../projects/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { isDefinedOtherwise, type Launch } from "../process/launch.ts";
import type { Supervised } from "../process/supervised.ts";
import { findAddressPort } from "../status/status.ts";
import { assertMayInterrupt } from "./interruption.ts";
import { startWithoutActivating } from "./operations.ts";

/** The state of a worktree's files. */
export interface SourceVersion {
  /** Any write to one of them changes it. */
  id: string;
  changedAt: number;
}

/** A start takes no snapshot, or every switch would wait for one. Its version is known once a run has used it. */
const knownVersions = new WeakMap<Launch, string>();

function isOutdated({ launch, launchedAt }: Supervised, source: SourceVersion, config: RepositoryConfig): boolean {
  if (launch && isDefinedOtherwise(launch, config)) return true;
  if (launch?.ignoresSource) return false;
  const known = launch && knownVersions.get(launch);
  return known ? known !== source.id : Math.floor(source.changedAt) > launchedAt;
}

/** The server, and each live one of its worktree that it needs or was given the port of, however indirectly. */
function listInvolvedServers(app: App, server: Supervised): Supervised[] {
  const neighbours = app
    .use(ServerPool)
    .inWorktree(server.worktreeId)
    .filter(({ isLive }) => isLive);
  const involved = new Set([server]);
  for (const { needs, launch } of involved) {
    const told = JSON.stringify([launch?.argv, launch?.env]);
    for (const other of neighbours) {
      const port = findAddressPort(app, other);
      if (needs.includes(other) || (port && new RegExp(`\\b${port}\\b`).test(told))) involved.add(other);
    }
  }
  return [...involved];
}

function mayRestart(app: App, server: Supervised, caller: Caller): boolean {
  try {
    assertMayInterrupt(app, [server], { caller });
    return true;
  } catch (error) {
    if (errorCode(error) === "reserved") return false;
    throw error;
  }
}

/**
 * Restarts those of a running server and the servers behind it that started on other source, since not every server
 * reloads. Returns them all. One that someone else has reserved is left running, and stays `outdated`.
 */
export async function refreshServers(
  app: App,
  server: Supervised,
  source: SourceVersion,
  config: RepositoryConfig,
  caller: Caller,
): Promise<{ server: Supervised; outdated: boolean }[]> {
  const restarted = new Set<Supervised>();
  const isBehind = (it: Supervised): boolean => !restarted.has(it) && isOutdated(it, source, config);
  // A restarted server may need others than before.
  for (;;) {
    const due = listInvolvedServers(app, server).filter((it) => isBehind(it) && mayRestart(app, it, caller));
    if (due.length === 0) break;
    for (const it of due) {
      it.log.note("restarting for a test run: its files have changed since it started");
      restarted.add(it);
    }
    // Each is starting again before its old processes are gone, so requests wait instead of failing.
    await Promise.all([
      ...due.map((it) => it.stop("stopped")),
      startWithoutActivating(due, { app, caller, progress: () => {} }),
    ]);
  }
  return listInvolvedServers(app, server).map((it) => {
    const outdated = isBehind(it);
    if (it.launch && !outdated) knownVersions.set(it.launch, source.id);
    return { server: it, outdated };
  });
}
