import { and, desc, eq } from "drizzle-orm";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import { forbidden, invalid, notFound } from "../../core/errors.ts";
import { idempotencyKey, line } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { namedProject, type Project, Projects, projectField, resolveProject, resolveScope } from "../projects/index.ts";
import { KnownWorktrees } from "../worktree-state/index.ts";
import { MAX_CLAIM_MS, Reservations } from "./store.ts";
import { type Reservation, reservations } from "./tables.ts";
import { changedHandsError, describeReservation, lostError, reservationView, reservedError } from "./view.ts";

export const claimTokenField = {
  claimToken: line(200).optional().describe("From claim_project. Not needed over stdio."),
};
export const ttlSeconds: z.ZodInt = z
  .int()
  .min(1)
  .max(MAX_CLAIM_MS / 1000);

const claimInput = { ...projectField, ...claimTokenField, idempotencyKey: idempotencyKey.optional() };

async function resolveReservedProject(projectId: string | undefined, { app, caller }: Call): Promise<Project> {
  return projectId ? namedProject(app, projectId, caller) : resolveProject(app, await resolveScope(app, {}, caller));
}

/** Its worktree may have moved or gone unseen. */
async function findUpToDate(app: App, id: string): Promise<Reservation | undefined> {
  const project = app.use(Projects).byId((await app.use(Reservations).find(id))?.projectId ?? "");
  if (project) await app.use(KnownWorktrees).refreshIfPossible(project.repository);
  return app.use(Reservations).find(id);
}

/** The claim that the token proves, else the caller's only one, else its latest on the project. It may have ended. */
async function ownClaim(input: { projectId?: string; claimToken?: string }, call: Call): Promise<Reservation> {
  const { app, caller } = call;
  if (input.claimToken) {
    const claim = await findUpToDate(app, app.handles.open(input.claimToken) ?? "");
    if (!claim)
      throw forbidden("invalid_claim_token", "That claimToken matches no claim.", "Use the one from claim_project.");
    if (input.projectId && (await resolveReservedProject(input.projectId, call)).id !== claim.projectId) {
      throw invalid("invalid_claim_token", "That claimToken is for another project.", "Leave out projectId.");
    }
    return claim;
  }
  const held = app
    .use(Reservations)
    .all()
    .filter(({ kind, ownerId }) => kind === "claim" && ownerId === caller.id);
  const onlyClaimed = held.length === 1 ? held[0]?.projectId : undefined;
  const project = await resolveReservedProject(input.projectId ?? onlyClaimed, call);
  const [claim] = await app.db
    .select()
    .from(reservations)
    .where(
      and(eq(reservations.projectId, project.id), eq(reservations.ownerId, caller.id), eq(reservations.kind, "claim")),
    )
    .orderBy(desc(reservations.createdAt))
    .limit(1);
  if (claim) return claim;
  const other = app.use(Reservations).current(project.id);
  if (other) throw reservedError(project, other);
  throw notFound("no_claim", `You hold no claim on ${project.name}.`, "Pass the claimToken from claim_project.");
}

export const renewProjectClaim = defineOperation({
  name: "renew_project_claim",
  summary: "Extend your claim from now. A claim lasts 8 hours at most; if it was lost, the error says how.",
  input: z.strictObject({ ...claimInput, ttlSeconds: ttlSeconds.optional() }),
  output: z.object({ projectId: z.string(), worktree: z.string(), reservation: reservationView }),
  permission: "agent",
  effect: "write",
  toolset: "default",
  async handler(input, call) {
    const claim = await ownClaim(input, call);
    call.about(claim.worktree);
    const renewed = await call.app.use(Reservations).renew(claim, input.ttlSeconds && input.ttlSeconds * 1000);
    return { projectId: claim.projectId, worktree: claim.worktree, reservation: describeReservation(renewed) };
  },
});

export const releaseProjectClaim = defineOperation({
  name: "release_project_claim",
  summary: "Release your claim. The server keeps running.",
  input: z.strictObject(claimInput),
  output: z.object({ projectId: z.string(), worktree: z.string(), released: z.boolean(), note: z.string().optional() }),
  permission: "agent",
  effect: "write",
  toolset: "default",
  async handler(input, call) {
    const claim = await ownClaim(input, call);
    const { projectId, worktree } = claim;
    const store = call.app.use(Reservations);
    call.about(worktree);
    if (store.current(projectId)?.id !== claim.id) {
      return { projectId, worktree, released: false, note: lostError(claim).message };
    }
    await store.release(claim, "released", call.caller);
    return { projectId, worktree, released: true };
  },
});

export const releaseOwnClaims = defineOperation({
  name: "release_own_claims",
  summary:
    "Release every claim that the caller holds in its own name. The stdio bridge does this when its client goes.",
  input: z.strictObject({}),
  output: z.object({ released: z.int() }),
  permission: "agent",
  effect: "write",
  handler: async (_input, { app, caller }) => ({ released: await app.use(Reservations).releaseOwnedBy(caller) }),
});

export const unlockProject = defineOperation({
  name: "unlock_project",
  summary: "Release the lock, or with force an agent's claim. The server keeps running.",
  input: z.strictObject({
    ...projectField,
    force: z.boolean().default(false),
    reservationId: line(200).optional().describe("The one that you saw. Any other is left alone."),
  }),
  output: z.object({ projectId: z.string(), name: z.string(), released: reservationView.nullable() }),
  permission: "person",
  accounts: "operator",
  effect: "write",
  async handler({ projectId, force, reservationId }, call) {
    const project = await resolveReservedProject(projectId, call);
    const store = call.app.use(Reservations);
    const reservation = store.current(project.id);
    call.about(project.name);
    if (reservation && reservationId && reservation.id !== reservationId) throw changedHandsError(project, reservation);
    if (reservation?.kind === "claim" && !force) throw reservedError(project, reservation);
    if (reservation)
      await store.release(reservation, reservation.kind === "claim" ? "forced" : "released", call.caller);
    return {
      projectId: project.id,
      name: project.name,
      released: reservation ? describeReservation(reservation) : null,
    };
  },
});
