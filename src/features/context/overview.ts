import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import { toAppError } from "../../core/errors.ts";
import { Slot } from "../../core/feature.ts";
import type { Call } from "../../core/operations/operation.ts";
import type { Worktree } from "../../system/git/repository.ts";
import {
  type FactsRequest,
  factsProviders,
  Projects,
  type Scope,
  type WorktreeFacts,
  worktreeFacts,
} from "../projects/index.ts";
import { describeReservation, Reservations, reservationView } from "../reservations/index.ts";
import { WorktreeStates } from "../worktree-state/index.ts";
import { Moves, migrationCollision, moveFacts, worktreeConflicts } from "../worktrees/index.ts";

/** Says why the merge queue has dropped a worktree's present commit, if it has. */
export const dropReports: Slot<(app: App, worktree: Worktree) => Promise<string | undefined>> = new Slot();

export const worktreeOverview = z.object({
  ...worktreeFacts.pick({ receipts: true, servers: true, pullRequest: true, pushRequested: true }).shape,
  ...moveFacts.shape,
  /** Why the merge queue could not land this commit, with the files or the failing lines. */
  droppedFromQueue: z.string().optional(),
  /** Of this repository's projects, whichever worktree they pin. */
  reservations: z.array(reservationView.extend({ project: z.string() })).optional(),
  /** Only the first few: `check_conflicts` lists them all. */
  conflicts: z
    .array(
      z.object({
        with: z.string(),
        files: z.array(z.string()),
        fileCount: z.int(),
        migrations: z.array(migrationCollision).optional(),
      }),
    )
    .optional(),
  /** Why one of the above is missing. */
  problems: z.array(z.string()).optional(),
});

type WorktreeOverview = z.output<typeof worktreeOverview>;

const MAX_CONFLICTS = 10;
const MAX_FILES = 10;
const MAX_COLLISIONS = 2;
const TIMEOUT_MS = 15_000;

/**
 * Reads what only the controller knows of a worktree. A part that fails or is slow is left out, so the summary still
 * arrives.
 */
export async function readWorktreeOverview({ app }: Call, scope: Scope, worktree: Worktree): Promise<WorktreeOverview> {
  const { repository, project } = scope;
  const problems = new Set<string>();
  const timeUp = delay(TIMEOUT_MS, undefined, { ref: false });
  const attempt = async <T>(what: string, read: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      const answer = await Promise.race([read(), timeUp]);
      if (answer === undefined) problems.add(`${what} took over ${TIMEOUT_MS / 1000} s.`);
      return answer;
    } catch (error) {
      problems.add(toAppError(error).message);
      return undefined;
    }
  };

  const states = await app.use(WorktreeStates).read(repository, [worktree]);
  const request: FactsRequest = {
    app,
    repository,
    project,
    worktrees: [worktree],
    allWorktrees: scope.worktrees,
    states,
    freshness: "exact",
  };
  const [conflicts, ...provided] = await Promise.all([
    attempt("The conflict forecast", () => worktreeConflicts(app, repository, worktree.path)),
    ...app.contributions(factsProviders).map((provide) => attempt("Reading receipts", () => provide(request))),
  ]);
  const facts: WorktreeFacts = Object.assign({}, ...provided.map((byPath) => byPath?.get(worktree.path)));
  return {
    receipts: facts.receipts ?? [],
    servers: facts.servers ?? [],
    pullRequest: facts.pullRequest,
    pushRequested: facts.pushRequested,
    ...(await app.use(Moves).describe(repository, worktree)),
    droppedFromQueue: await app.contributions(dropReports).map((find) => find(app, worktree))[0],
    reservations: (project ? [project] : app.use(Projects).list(repository)).flatMap(({ id, name }) => {
      const reservation = app.use(Reservations).current(id);
      return reservation ? { project: name, ...describeReservation(reservation) } : [];
    }),
    conflicts: conflicts?.slice(0, MAX_CONFLICTS).map((one) => ({
      ...one,
      files: one.files.slice(0, MAX_FILES),
      fileCount: one.files.length,
      migrations: one.migrations?.slice(0, MAX_COLLISIONS),
    })),
    problems: problems.size > 0 ? [...problems] : undefined,
  };
}
