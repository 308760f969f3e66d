import { existsSync } from "node:fs";
import { z } from "zod";
import { conflict } from "../../../core/errors.ts";
import { listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { findCommit } from "../../../system/git/revisions.ts";
import { assertPresent, readRepositoryConfig, resolveScope, type Scope } from "../../projects/index.ts";
import { KnownWorktrees, refreshWorktrees } from "../../worktree-state/index.ts";
import { announceWorktreeChange, RepositoryLocks } from "../locks.ts";
import { removeWorktree } from "../removal/removal.ts";
import { asOneStep, type ScriptCall } from "../scripts.ts";
import { runAfterStart } from "../slots.ts";
import { submoduleProblems } from "../submodules.ts";
import { Trust } from "../trust.ts";
import { Carry, carryReport } from "./carry.ts";
import { assertCheckedOut, createCheckout, finishCheckout } from "./checkout.ts";
import { assertFolderFree, chooseFolder, type Folder } from "./folder.ts";
import { possibleBranchNames, resolveBranchName } from "./names.ts";
import { Setups, setUp, setupReport, sourceCheckout } from "./setup.ts";
import { candidateBranches, findStartPoint, type StartPoint } from "./start-point.ts";

export interface StartRequest {
  projectId?: string;
  /** A branch, with or without the prefix, or `pr:123`. */
  name: string;
  base?: string;
  dir?: string;
  /** Takes along the uncommitted work of the caller's worktree. */
  carry?: boolean;
}

export const startResult = z.object({
  id: z.string(),
  path: z.string(),
  branch: z.string().nullable(),
  repository: z.string(),
  /** False when the worktree was already there. */
  created: z.boolean(),
  /** What a new branch started from. */
  from: z.string().optional(),
  /** Says so if the base's upstream has commits that the local branch lacks. */
  baseNote: z.string().optional(),
  untrusted: z.boolean(),
  carried: carryReport.optional(),
  submoduleProblems,
  ...setupReport.shape,
});

export type StartResult = z.output<typeof startResult>;
type OpenedWorktree = Pick<StartResult, "id" | "path" | "branch" | "created" | "from" | "baseNote">;

function resume(worktree: Worktree, carry: Carry | undefined): OpenedWorktree {
  const { id, path, branch } = assertPresent(worktree);
  if (carry) {
    const hint = "Choose a new name. If an earlier --carry was cut short, the work is already there.";
    throw conflict("worktree_exists", `${path} exists already, so nothing was carried.`, hint);
  }
  assertCheckedOut(worktree);
  return { id, path, branch, created: false };
}

/** The caller holds the folder's lock. */
async function addWorktree(
  call: ScriptCall,
  repository: string,
  folder: Folder,
  point: StartPoint,
  carry: Carry | undefined,
): Promise<OpenedWorktree> {
  const { path } = folder;
  const worktrees = await refreshWorktrees(call.app, repository);
  const there =
    worktrees.find(({ branch }) => branch === point.branch) ??
    worktrees.find((worktree) => worktree.path === path && !worktree.branch);
  if (there) return resume(there, carry);
  assertFolderFree(worktrees, path);
  call.progress(`Creating ${path}`);
  await createCheckout(call, repository, folder, point, carry);
  const id = call.app.use(KnownWorktrees).idByPath(repository, path);
  return { id, path, branch: point.branch, created: true, from: point.from, baseNote: point.baseNote };
}

/** Carried work starts from the branch that it was written on: at its newest known commit, if the work fits there. */
async function findCarryPoint(
  call: ScriptCall,
  scope: Scope,
  request: StartRequest,
  branches: string[],
  carry: Carry,
): Promise<StartPoint> {
  const find = (implied: string): Promise<StartPoint> => findStartPoint(scope, { ...request, implied }, branches, call);
  const newest = await find(carry.source.branch ?? "HEAD");
  const point = (await carry.findClashes(newest.commit)).length > 0 ? await find("HEAD") : newest;
  await carry.assertFits(point.commit, point.from ?? point.branch);
  return point;
}

/** The caller holds the locks of the branches that the request may mean. */
async function findOrAdd(
  call: ScriptCall,
  known: Scope,
  request: StartRequest,
  branches: string[],
  carry: Carry | undefined,
): Promise<OpenedWorktree> {
  const { app } = call;
  const scope = { ...known, worktrees: await refreshWorktrees(app, known.repository) };
  const source = sourceCheckout(app, scope);
  const onBranch = (wanted: string): Worktree | undefined => scope.worktrees.find(({ branch }) => branch === wanted);
  const existing = branches.map(onBranch).find(Boolean);
  if (existing) return resume(existing, carry);
  // A mistake in the config would otherwise show only once the worktree is there.
  if (source) readRepositoryConfig(source.path, scope.worktrees);
  // A tag or a commit of that very name comes before a branch with the prefix.
  const isRevision = !request.base || (await findCommit(scope.here?.path ?? scope.repository, request.base));
  const base = isRevision ? request.base : await resolveBranchName(scope, request.base ?? "", source);
  const asked = { name: request.name, base };
  const point = await (carry
    ? findCarryPoint(call, scope, asked, branches, carry)
    : findStartPoint(scope, asked, branches, call));
  const folder = chooseFolder(call, scope, point.branch, request.dir);
  const add = (): Promise<OpenedWorktree> => addWorktree(call, scope.repository, folder, point, carry);
  return app.use(RepositoryLocks).folder.run(folder.path, add, call.signal);
}

/** Git does not check a branch out again while it remembers a folder for it, even a deleted one. */
async function forgetIfMissing(call: ScriptCall, scope: Scope, branches: string[]): Promise<void> {
  const gone = scope.worktrees.find(({ branch, missing }) => missing && branches.includes(branch ?? ""));
  if (!gone || existsSync(gone.path)) return;
  await call.app
    .use(RepositoryLocks)
    .worktree.run(gone.path, () => removeWorktree(asOneStep(call), scope, gone.path, {}), call.signal);
}

/** Creates or resumes a worktree and copies its ignored files. It runs no set-up command, so it is quick. */
export async function openWorktree(call: ScriptCall, request: StartRequest): Promise<StartResult> {
  const { app, caller } = call;
  const scope = await resolveScope(app, request, caller);
  const { repository } = scope;
  const branches = possibleBranchNames(scope, request.name, sourceCheckout(app, scope));
  await forgetIfMissing(call, scope, branches);
  const candidates = await candidateBranches(repository, request.name, branches);
  const carry = request.carry ? await Carry.read(call, scope) : undefined;
  const open = (): Promise<OpenedWorktree> => findOrAdd(call, scope, request, branches, carry);
  const opened = await app.use(RepositoryLocks).forBranchNames(repository, candidates, open, call.signal);
  const { path, branch, created } = opened;
  const submoduleProblems = await finishCheckout(call, scope, path);
  const wasUnfinished = submoduleProblems !== undefined;
  const carried = await carry?.finish(call, path);
  announceWorktreeChange(app, path);
  const untrusted = app.use(Trust).findUntrusted(repository, opened) !== undefined;
  const isMain = scope.worktrees.some((worktree) => worktree.isMain && worktree.path === path);
  const report =
    wasUnfinished && !untrusted
      ? await setUp(call, scope, opened, { when: "unfinished", runsCommands: false })
      : { setup: app.use(Setups).state(opened.id), copied: [] };
  if (!isMain && !untrusted) await runAfterStart({ app, repository, path, branch, created });
  return { ...opened, repository, untrusted, carried, submoduleProblems, ...report };
}

/** Runs a worktree's set-up again, if the last one failed. */
export async function retrySetup(
  call: ScriptCall,
  repository: string,
  worktree: Omit<OpenedWorktree, "created">,
): Promise<void> {
  if (call.app.use(Setups).state(worktree.id) !== "failed") return;
  const scope = { repository, worktrees: await listWorktrees(repository) };
  await setUp(call, scope, worktree, { when: "unfinished", runsCommands: true });
}

/** Runs the set-up of what `openWorktree` gave, unless that is done or untrusted. A failure keeps the worktree. */
export async function finishSetup(call: ScriptCall, opened: StartResult): Promise<StartResult> {
  if (opened.untrusted) return opened;
  const scope = { repository: opened.repository, worktrees: await listWorktrees(opened.repository) };
  const report = await setUp(call, scope, opened, { when: "unfinished", runsCommands: true });
  return { ...opened, ...report, copied: [...opened.copied, ...report.copied] };
}
