import { z } from "zod";
import { notFound } from "../../core/errors.ts";
import { line } from "../../core/fields.ts";
import { defineOperation } from "../../core/operation.ts";
import { readNote } from "../../system/notes/read.ts";
import { MAX_NOTE_CHARACTERS, saveNote } from "../../system/notes/save.ts";
import { noBranchHere, placeOf } from "../../system/notes/status.ts";
import { proposeBranchNote } from "../knowledge/index.ts";
import { resolveScope, type Scope, targetFields, worktreeIn } from "../projects/index.ts";
import { brief, briefing, commitsSince } from "./briefing.ts";
import { surroundings, surroundingsOf } from "./surroundings.ts";

export const getBranchContext = defineOperation({
  name: "get_branch_context",
  summary:
    "Call this first. Gives the branch's saved summary, divergence from the default branch, latest commits, " +
    "test receipts, servers, reservations and forecast conflicts.",
  input: z.strictObject(targetFields),
  output: briefing.extend(surroundings.shape),
  permission: "agent",
  effect: "read",
  toolset: "default",
  wholeResult: true,
  async handler(input, call) {
    const scope = await resolveScope(call.app, input, call.caller);
    const worktree = worktreeIn(scope, input.worktreePath);
    const [fromGit, around] = await Promise.all([
      brief(scope.repository, worktree),
      surroundingsOf(call, scope, worktree),
    ]);
    return { ...fromGit, ...around };
  },
  async withoutController({ worktreePath }, directory) {
    const place = await placeOf(directory);
    return brief(place.repository, worktreeIn(place, worktreePath));
  },
});

export const getBranchNote = defineOperation({
  name: "get_branch_note",
  summary: "Read only the note of a worktree's branch, and how many commits it is behind.",
  input: z.strictObject(targetFields),
  output: z.object({
    note: z
      .object({ branch: z.string(), content: z.string(), updatedAt: z.string(), commitsBehind: z.int() })
      .nullable(),
    maxLength: z.int(),
  }),
  permission: "agent",
  effect: "read",
  async handler(input, { app, caller }) {
    const scope = await resolveScope(app, input, caller);
    const { branch, head } = worktreeIn(scope, input.worktreePath);
    const note = branch && (await readNote(scope.repository, branch));
    return {
      note: note ? { ...note, commitsBehind: await commitsSince(scope.repository, note, head) } : null,
      maxLength: MAX_NOTE_CHARACTERS,
    };
  },
});

const saved = z.object({ saved: z.literal(true), worktree: z.string(), branch: z.string(), updatedAt: z.string() });

async function save(scope: Scope, name: string | undefined, summary: string): Promise<z.output<typeof saved>> {
  const { path, branch } = worktreeIn(scope, name);
  if (!branch) throw noBranchHere();
  const { updatedAt } = await saveNote(scope.repository, branch, summary);
  return { saved: true, worktree: path, branch, updatedAt };
}

export const saveBranchContext = defineOperation({
  name: "save_branch_context",
  summary: "Replace the branch's summary for whoever works on it next: the goal, decisions made and what is left.",
  input: z.strictObject({
    // `saveNote` checks the length, so that every way in refuses it in the same words.
    summary: z.string().meta({ maxLength: MAX_NOTE_CHARACTERS, description: "Markdown." }),
    ...targetFields,
  }),
  output: saved,
  permission: "agent",
  effect: "write",
  toolset: "default",
  async handler(input, { app, caller, about }) {
    const result = await save(await resolveScope(app, input, caller), input.worktreePath, input.summary);
    about(result.branch);
    app.events.publish({ topic: "context", subject: result.worktree });
    return result;
  },
  withoutController: async ({ worktreePath, summary }, directory) =>
    save(await placeOf(directory), worktreePath, summary),
});

export const promoteBranchContext = defineOperation({
  name: "promote_branch_context",
  summary: "Propose a branch's note as a memory of the linked knowledge project. The branch may be gone.",
  input: z.strictObject({ ...targetFields, branch: line(4096).optional().describe("Default: the worktree's.") }),
  output: z.object({
    branch: z.string(),
    projectId: z.string(),
    memoryId: z.string(),
    threadId: z.string(),
    url: z.string(),
  }),
  permission: "agent",
  effect: "write",
  async handler(input, { app, caller, about }) {
    const scope = await resolveScope(app, input, caller);
    const branch = input.branch ?? worktreeIn(scope, input.worktreePath).branch;
    if (!branch) throw noBranchHere();
    about(branch);
    const note = await readNote(scope.repository, branch);
    if (!note) throw notFound("note_not_found", `Branch ${branch} has no note.`, "`wts list` shows those that do.");
    return { branch, ...(await proposeBranchNote(app, caller, { repository: scope.repository, ...note })) };
  },
});
