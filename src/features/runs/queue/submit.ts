import { join } from "node:path";
import { eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import type { Caller } from "../../../core/callers/caller.ts";
import { invalid } from "../../../core/errors.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { keyReused } from "../../../core/operations/replies.ts";
import { givenSearchPath } from "../../../system/environment.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { git } from "../../../system/git/run.ts";
import { digest, randomId } from "../../../system/secrets.ts";
import { takeSnapshot } from "../../../system/snapshot/take.ts";
import {
  assertMayExecute,
  assertPresent,
  readRepositoryConfig,
  resolveScope,
  resolveWorktree,
  type Scope,
  type Target,
} from "../../projects/index.ts";
import { assertMayRunCommit, combineWorktrees, findOrFetchCommit } from "../checkout/revisions.ts";
import { RunHistory } from "../history.ts";
import type { Isolation, Observation } from "../model.ts";
import { checkFiles, narrowCommand } from "../presets/narrowing.ts";
import { discoverPresets, matchPreset, type Preset, presetNotFound } from "../presets/presets.ts";
import { type CheckoutContext, verifiedRunHere, verifiedRunOfCommit } from "../receipts/receipts.ts";
import { observe } from "../receipts/source-report.ts";
import { LOCAL } from "../remote/model.ts";
import { choosePool, type Placement, type PoolChoice, prepareRemoteRun } from "../remote/placement.ts";
import { type Run, runs } from "../tables.ts";
import { Queue, type RunDraft, workloadKey } from "./queue.ts";

export interface RunRequest extends Target {
  preset: string;
  files?: string[];
  reuse?: boolean;
  commit?: string;
  with?: string[];
  on?: string;
}

interface Submitted {
  run: Run;
  reused: boolean;
}

type RunSubject = Pick<
  RunDraft,
  "repository" | "worktreeId" | "worktree" | "preset" | "submitted" | "files" | "isolation" | "remote"
>;

/** The caller's `PATH`. A browser or an HTTP client has none, and gets the one that last served in this repository. */
export async function chooseSearchPath(app: App, repository: string, { searchPath }: Caller): Promise<string> {
  if (searchPath) return searchPath;
  const [last] = await app.use(RunHistory).list(eq(runs.repository, repository), 1);
  return last?.searchPath ?? givenSearchPath() ?? process.env.PATH ?? "";
}

export function draftRun(
  subject: RunSubject,
  caller: Caller,
  searchPath: string,
  id = randomId(12),
  inputHash = "",
): RunDraft {
  return {
    ...subject,
    ...{ id, inputHash, searchPath },
    ownerId: caller.id,
    ownerName: caller.name,
    snapshot: subject.submitted.snapshot,
    workload: workloadKey(subject),
  };
}

export async function observeCommit(repository: string, commit: string): Promise<Observation> {
  return { branch: null, commit, dirty: false, snapshot: await git(repository, ["rev-parse", `${commit}^{tree}`]) };
}

async function isolate(
  request: RunRequest,
  scope: Scope,
  worktree: Worktree,
  preset: Preset | undefined,
  call: Call,
): Promise<Isolation | undefined> {
  const { app } = call;
  const others = (request.with ?? []).map((name) => assertPresent(resolveWorktree(scope, name)));
  if (request.commit && others.length > 0) {
    throw invalid("invalid_input", "A run tests either one commit or combined worktrees.", "Leave out one of the two.");
  }
  if (request.commit) {
    const commit = await findOrFetchCommit(worktree.path, request.commit, call);
    await assertMayRunCommit(app, scope, commit);
    return { kind: "commit", commit, label: request.commit };
  }
  // A worktree's files name its own database, and code may go by those. A workspace's are written for the run.
  const hasDatabases = (): boolean =>
    Object.keys(readRepositoryConfig(worktree.path, scope.worktrees).databases).length > 0;
  if (others.length === 0 && !(preset && hasDatabases())) return undefined;
  return isolateWorktrees(app, scope, worktree, others);
}

async function isolateWorktrees(app: App, scope: Scope, worktree: Worktree, others: Worktree[]): Promise<Isolation> {
  const all = [worktree, ...others];
  return {
    kind: others.length > 0 ? "combined" : "worktree",
    commit: await combineWorktrees(app, scope.repository, all),
    label: all.map(worktreeLabel).join(" + "),
    with: others.map(({ path }) => path),
  };
}

interface PoolSubmission {
  request: RunRequest;
  now: CheckoutContext & { searchPath: string };
  worktree: Worktree;
  isolation: Isolation;
  placement: Placement;
  choice: PoolChoice;
}

/** Undefined if the pool was only a way to wait less, and cannot take the run. */
async function submitToPool(
  { request, now, worktree, isolation, placement, choice }: PoolSubmission,
  { app, caller, requestId, signal }: Call,
): Promise<Submitted | undefined> {
  const { repository, preset } = placement;
  const pools = choice.isOptional ? [choice.pool, LOCAL] : [choice.pool];
  const pass = request.reuse && (await verifiedRunOfCommit(app, { ...now, pools }, isolation, preset));
  if (pass) return { run: pass, reused: true };
  const remote = await prepareRemoteRun(app, now, isolation, placement, choice);
  if (!remote) return undefined;
  const { branch, head } = worktree;
  const submitted = {
    ...(await observeCommit(repository, isolation.commit)),
    ...(isolation.kind === "worktree" && { branch, commit: head, dirty: isolation.commit !== head }),
  };
  const subject = {
    repository,
    worktreeId: worktree.id,
    worktree: worktree.path,
    preset,
    isolation,
    submitted,
    remote,
  };
  signal.throwIfAborted();
  const draft = draftRun(subject, caller, now.searchPath, requestId, digest(request));
  return { run: (await app.use(Queue).submit(draft, caller)).run, reused: false };
}

/** Puts a run in the queue, or finds the one that answers the request. */
export async function submit(request: RunRequest, call: Call): Promise<Submitted> {
  const { app, caller, requestId } = call;
  // A crash between storing a run and storing its answer must not give a retry a second run.
  const [earlier] = await app.use(RunHistory).list(eq(runs.id, requestId), 1);
  if (earlier && earlier.inputHash !== digest(request)) throw keyReused();
  if (earlier) return { run: app.use(Queue).current(earlier), reused: false };

  const scope = await resolveScope(app, request, caller);
  const { repository } = scope;
  const anywhere = request.commit && (scope.here ?? scope.worktrees.find(({ missing }) => !missing));
  const worktree = assertPresent(
    resolveWorktree(scope, request.worktreePath ?? (anywhere ? anywhere.path : undefined)),
  );
  const root = worktree.path;
  call.about(`${request.preset} in ${root}`);
  if (!request.commit) await assertMayExecute(app, root);
  const presets = await discoverPresets(app, scope, root);
  const preset = matchPreset(presets, request.preset, scope);
  const searchPath = await chooseSearchPath(app, repository, caller);
  const now = { ...scope, root, searchPath };
  const isolation = await isolate(request, scope, worktree, preset, call);
  const names = request.files ?? [];
  const mayReuse = request.reuse && names.length === 0;
  const from = [(scope.here === worktree && scope.directory) || root, root, join(root, preset?.dir ?? "")];

  // Other content may have a preset that this worktree lacks, so an isolated run finds that out when it starts.
  const name = preset?.name ?? request.preset;
  const config = readRepositoryConfig(root, scope.worktrees);
  const placement = { repository, config, preset: name, asked: request.on, isPartial: names.length > 0 };
  const choice = choosePool(app, placement);
  if (choice && (preset || isolation)) {
    const sendable = isolation ?? (await isolateWorktrees(app, scope, worktree, []));
    const sent = await submitToPool({ request, now, worktree, isolation: sendable, placement, choice }, call);
    if (sent) return sent;
  }

  let content: { submitted: Observation; known: string[]; pass?: Run };
  if (isolation && isolation.kind !== "worktree") {
    const submitted = await observeCommit(repository, isolation.commit);
    const listing =
      names.length > 0 ? await git(repository, ["ls-tree", "-r", "-z", "--name-only", isolation.commit]) : "";
    const pass = mayReuse ? await verifiedRunOfCommit(app, now, isolation, name) : undefined;
    content = { submitted, known: listing.split("\0").filter(Boolean), pass };
  } else {
    if (!preset) throw presetNotFound(name, worktreeLabel(worktree), presets);
    const snapshot = await takeSnapshot(root);
    const pass = mayReuse ? await verifiedRunHere(app, now, snapshot, preset) : undefined;
    content = { submitted: observe(snapshot, worktree.branch), known: snapshot.files, pass };
  }
  if (content.pass) return { run: content.pass, reused: true };

  const files = names.length > 0 ? checkFiles(names, root, from, content.known) : null;
  // Refuses now what this runner could not take.
  if (preset) narrowCommand(preset, files);
  const subject = {
    repository,
    worktreeId: worktree.id,
    worktree: root,
    preset: name,
    files,
    isolation,
    submitted: content.submitted,
  };
  call.signal.throwIfAborted();
  const entry = await app.use(Queue).submit(draftRun(subject, caller, searchPath, requestId, digest(request)), caller);
  return { run: entry.run, reused: false };
}
