import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { toAppError } from "../../../core/errors.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { findDefaultBranch } from "../../../system/git/bases.ts";
import { listWorktrees, type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { fallBack, findStablePortsTo, type StablePort, switchPorts } from "../../servers/index.ts";
import { findTaskBase } from "../bases/task-base.ts";
import { branchTip } from "../refs.ts";

export const portsAfterRemoval = z.object({
  /** Stable URLs that led to it, and now have no active worktree. */
  vacatedUrls: z.array(z.string()),
  /** Stable URLs that led to it, and now lead to its base. Unless `serving` is false, that server runs or is starting. */
  fellBack: z.array(z.object({ url: z.string(), worktree: z.string(), serving: z.boolean() })).default([]),
});

type PortsAfterRemoval = z.output<typeof portsAfterRemoval>;

function describeMoved(ports: StablePort[], heir: Worktree): PortsAfterRemoval["fellBack"] {
  return ports.map(({ site, serving }) => ({ url: site.url, worktree: worktreeLabel(heir), serving }));
}

async function listPresent(repository: string): Promise<Worktree[]> {
  return (await listWorktrees(repository)).filter(({ missing }) => !missing);
}

/** The worktree of that base, else of the default branch, else the main checkout. */
async function findHeir(repository: string, base: string | undefined): Promise<Worktree | undefined> {
  const present = await listPresent(repository);
  const branches = [base, (await findDefaultBranch(repository))?.name];
  return [
    ...branches.flatMap((name) => present.filter(({ branch }) => branch === name)),
    ...present.filter(({ isMain }) => isMain),
  ][0];
}

/** For a worktree that someone else has removed. If its branch went too, so did the note of its base. */
export async function findHeirOfBranch(app: App, repository: string, branch: string): Promise<Worktree | undefined> {
  const head = (await branchTip(repository, branch)) ?? null;
  return findHeir(repository, (await findTaskBase(app, repository, { branch, head }))?.name);
}

/**
 * Notes which stable ports lead to a worktree that is about to go, while its base can still be told. The function that
 * it returns moves them.
 */
export async function planFallback(
  app: App,
  repository: string,
  task: Worktree,
  mergedInto: string | undefined,
): Promise<() => Promise<PortsAfterRemoval>> {
  const ports = findStablePortsTo(app, task.id);
  if (ports.length === 0) return async () => ({ vacatedUrls: [], fellBack: [] });
  const base = mergedInto ?? (await findTaskBase(app, repository, task))?.name;
  return async () => {
    const heir = await findHeir(repository, base);
    const fellBack = heir ? describeMoved(await fallBack(app, ports, task.id, heir.id), heir) : [];
    return { vacatedUrls: ports.flatMap(({ site }) => (site.row.activeWorktreeId ? [] : site.url)), fellBack };
  };
}

/**
 * For a merged task whose worktree stays: switches its stable ports to the target's worktree. The merge stands either
 * way, so a port that cannot move is only noted. Hold no lock, since it waits for the server.
 */
export async function leaveMergedWorktree(
  call: Pick<Call, "app" | "progress" | "signal">,
  repository: string,
  worktreeId: string,
  into: string,
): Promise<{ fellBack?: PortsAfterRemoval["fellBack"]; portNote?: string }> {
  const { app } = call;
  const listPorts = (): StablePort[] => findStablePortsTo(app, worktreeId);
  if (listPorts().length === 0) return {};
  const explain = (reason: string): string | undefined => {
    const urls = listPorts().map(({ site }) => site.url);
    return urls.length > 0 ? `The merged worktree stays active at ${urls.join(", ")}. ${reason}` : undefined;
  };
  try {
    const heir = (await listPresent(repository)).find(({ branch }) => branch === into);
    if (!heir) return { portNote: explain(`No worktree has ${into} checked out.`) };
    const fellBack = describeMoved(await switchPorts(app, listPorts(), heir.id, call), heir);
    return { fellBack, portNote: explain("It is reserved, or another switch is under way.") };
  } catch (error) {
    return { portNote: explain(toAppError(error).message) };
  }
}
