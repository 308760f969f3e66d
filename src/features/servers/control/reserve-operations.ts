import { z } from "zod";
import { errorCode, toAppError } from "../../../core/errors.ts";
import { isCancelled } from "../../../core/jobs/cancellation.ts";
import { idempotencyKey, line } from "../../../core/operations/fields.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { targetFields } from "../../projects/index.ts";
import {
  claimTokenField,
  describeReservation,
  lostError,
  Reservations,
  reservationView,
  ttlSeconds,
} from "../../reservations/index.ts";
import { previewRemedy } from "../remedies.ts";
import { controlOutput, describeProjectServer } from "./operations.ts";
import { Switcher } from "./switching.ts";
import { resolveSites, serversToStart } from "./targets.ts";

const reason = line(300).optional().describe("Shown to whoever is refused.");
const reserved = controlOutput.extend({ reservation: reservationView });

export const claimProject = defineOperation({
  name: "claim_project",
  summary:
    "Reserve the project's stable port and switch it to a worktree. Returns a secret claimToken that expires with the " +
    "claim (30 minutes by default, 8 hours at most). Prefer preview_worktree unless you need the stable port.",
  input: z.strictObject({
    ...targetFields,
    reason,
    ttlSeconds: ttlSeconds.default(30 * 60),
    claimToken: claimTokenField.claimToken.describe("To move a claim that you hold."),
    idempotencyKey: idempotencyKey.optional(),
  }),
  output: reserved.extend({ claimToken: z.string() }),
  permission: "agent",
  effect: "write",
  toolset: "default",
  job: true,
  handleField: "claimToken",
  async handler(input, call) {
    const { app, caller, requestId } = call;
    const [server] = await serversToStart(input, call);
    const { site, worktree, worktreeId } = server;
    const request = { id: requestId, worktreeId, worktree, reason: input.reason, leaseMs: input.ttlSeconds * 1000 };
    // A claim that is moved or renewed cannot be put back as it was.
    if (app.use(Reservations).current(site.project.id)) call.pointOfNoReturn();
    const claim = await app
      .use(Reservations)
      .reserve(site.project, request, { caller, claimToken: input.claimToken })
      .catch((error: unknown) => {
        throw errorCode(error) === "reserved" ? toAppError(error).offering(previewRemedy(server)) : error;
      });
    const held = {
      projectId: site.project.id,
      worktree,
      claimToken: app.handles.issue(claim.id),
      reservation: describeReservation(claim),
    };
    call.answerEarly(held);
    try {
      await app.use(Switcher).activate([server], call, input.claimToken);
    } catch (error) {
      if (app.use(Reservations).current(site.project.id)?.id !== claim.id) throw error;
      if (isCancelled(error)) {
        await app.use(Reservations).release(claim, "released", caller);
        throw error;
      }
      const failure = toAppError(error);
      const { message, hint, details } = failure;
      const stillHeld = `${message} Your claim is still held, until ${held.reservation.expiresAt}.`;
      const next = `${hint} Then claim again, or call release_project_claim.`;
      throw failure.with({ message: stillHeld, hint: next, details: { ...held, claimHeld: true, ...details } });
    }
    const latest = await app.use(Reservations).find(claim.id);
    if (latest?.ending === "forced") throw lostError(latest);
    return { ...describeProjectServer(server, call), ...held };
  },
  async replay(stored, { app, requestId }) {
    const store = app.use(Reservations);
    const claim = store.current(stored.projectId);
    if (claim?.id === requestId) return { ...stored, reservation: describeReservation(claim) };
    throw lostError((await store.find(requestId)) ?? { worktree: stored.worktree });
  },
});

export const lockProject = defineOperation({
  name: "lock_project",
  summary: "Pin the stable port to a worktree, by default the active one, until it is unlocked.",
  input: z.strictObject({ ...targetFields, reason }),
  output: reserved,
  permission: "person",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler(input, call) {
    const { app, caller, requestId } = call;
    const [site] = (await resolveSites(app, input, caller)).sites;
    const worktreePath = input.worktreePath ?? site.activePath ?? undefined;
    const [server] = await serversToStart({ projectId: site.project.id, worktreePath }, call);
    const store = app.use(Reservations);
    const previous = store.current(site.project.id);
    const request = { id: requestId, worktreeId: server.worktreeId, worktree: server.worktree, reason: input.reason };
    const lock = await store.reserve(site.project, request, { caller });
    try {
      if (server.isActive) call.pointOfNoReturn();
      else await app.use(Switcher).activate([server], call);
    } catch (error) {
      // The old worktree is still serving, so things go back to how they were.
      if (!previous) await store.release(lock, "released", caller);
      else {
        const { worktreeId, worktree } = previous;
        const former = { id: `${requestId}-back`, worktreeId, worktree, reason: previous.reason ?? undefined };
        await store.reserve(site.project, former, { caller });
      }
      throw error;
    }
    return { ...describeProjectServer(server, call), reservation: describeReservation(lock) };
  },
});
