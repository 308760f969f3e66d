import { z } from "zod";
import { conflict, notFound } from "../../core/errors.ts";
import { defineOperation } from "../../core/operations/operation.ts";
import { findKeptVersion } from "../../notes/history.ts";
import { readNote } from "../../notes/read.ts";
import { currentBranchName } from "../../notes/renames.ts";
import { MAX_NOTE_CHARACTERS, saveNote } from "../../notes/save.ts";
import { locateInGit, noBranchHereError } from "../../notes/status.ts";
import { noteVersion } from "../../notes/store.ts";
import { proposeBranchNote } from "../knowledge/index.ts";
import { resolveScope, resolveWorktree, type Scope, targetFields } from "../projects/index.ts";
import { Moves } from "../worktrees/index.ts";
import { briefing, buildBriefing, commitsSince } from "./briefing.ts";
import { baseVersionField, noteAuthor, noteTarget, noteTargetFields, savedNote, versionField } from "./note-fields.ts";
import { readWorktreeOverview, worktreeOverview } from "./overview.ts";

export const getBranchContext = defineOperation({
  name: "get_branch_context",
  summary:
    "Call this first. Gives the branch's saved summary, divergence from its base, latest commits, " +
    "test receipts, servers, reservations and forecast conflicts.",
  input: z.strictObject(targetFields),
  output: briefing.extend(worktreeOverview.shape),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  toolset: "default",
  wholeResult: true,
  async handler(input, call) {
    const scope = await call.app.use(Moves).settleScope(await resolveScope(call.app, input, call.caller));
    const worktree = resolveWorktree(scope, input.worktreePath);
    const [fromGit, around] = await Promise.all([
      buildBriefing(scope.repository, worktree),
      readWorktreeOverview(call, scope, worktree),
    ]);
    return { ...fromGit, ...around };
  },
  async withoutController({ worktreePath }, directory) {
    const place = await locateInGit(directory);
    return buildBriefing(place.repository, resolveWorktree(place, worktreePath));
  },
});

export const getBranchNote = defineOperation({
  name: "get_branch_note",
  summary: "Read only the note of a worktree's branch, and how many commits it is behind.",
  input: z.strictObject(noteTargetFields),
  output: z.object({
    note: z
      .object({
        branch: z.string(),
        content: z.string(),
        updatedAt: z.string(),
        author: z.string().optional(),
        commitsBehind: z.int(),
      })
      .nullable(),
    version: z.string(),
    maxLength: z.int(),
  }),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  async handler(input, { app, caller }) {
    const scope = await resolveScope(app, input, caller);
    const worktree = resolveWorktree(scope, input.worktreePath);
    const branch = input.branch ? await currentBranchName(scope.repository, input.branch) : worktree.branch;
    const note = branch ? await readNote(scope.repository, branch) : undefined;
    const head = branch === worktree.branch ? worktree.head : `refs/heads/${branch}`;
    return {
      note: note
        ? {
            ...note,
            author: findKeptVersion(scope.repository, note)?.author,
            commitsBehind: await commitsSince(scope.repository, note, head),
          }
        : null,
      version: noteVersion(note?.content),
      maxLength: MAX_NOTE_CHARACTERS,
    };
  },
});

const noteReading = z.strictObject({ worktree: z.string(), branch: z.string(), version: versionField });

export type NoteReading = z.output<typeof noteReading>;

const saveInput = z.strictObject({
  // `saveNote` checks the length, so that every adapter refuses it with the same message.
  summary: z.string().meta({ maxLength: MAX_NOTE_CHARACTERS, description: "Markdown." }),
  ...noteTargetFields,
  ...baseVersionField,
  keepBoth: z.boolean().optional().describe("Where edits overlap, keep both instead of failing."),
  readings: z.array(noteReading).max(100).optional().describe("Leave out: the stdio bridge sets it."),
});

async function save(
  scope: Scope,
  input: z.output<typeof saveInput>,
  author?: string,
): Promise<z.input<typeof savedNote>> {
  const { repository, worktree, branch } = await noteTarget(scope, input);
  const reading = input.readings?.find((one) => one.worktree === worktree.path && one.branch === branch);
  // A caller that sends no version does not expect a conflict, so it is never given one.
  const options = reading && !input.baseVersion ? { baseVersion: reading.version, keepBoth: true } : input;
  return {
    ...(await saveNote(repository, branch, input.summary, { ...options, author })),
    saved: true,
    worktree: worktree.path,
  };
}

export const saveBranchContext = defineOperation({
  name: "save_branch_context",
  summary:
    "Save the branch's whole summary for whoever works on it next: the goal, decisions made and what is left. " +
    "Pass get_branch_context's version as baseVersion.",
  input: saveInput,
  output: savedNote,
  permission: "agent",
  accounts: "reviewer",
  effect: "write",
  toolset: "default",
  wholeResult: true,
  async handler(input, { app, caller, about }) {
    const result = await save(await resolveScope(app, input, caller), input, noteAuthor(caller));
    about(result.branch);
    app.events.publish({ topic: "context", subject: result.worktree });
    return result;
  },
  withoutController: async (input, directory) => save(await locateInGit(directory), input),
});

export const promoteBranchContext = defineOperation({
  name: "promote_branch_context",
  summary: "Propose a branch's note as a memory of the linked knowledge project. The branch may be gone.",
  input: z.strictObject({
    ...noteTargetFields,
    expectedVersion: versionField.optional().describe("Refuses if the note has changed since."),
  }),
  output: z.object({
    branch: z.string(),
    projectId: z.string(),
    memoryId: z.string(),
    threadId: z.string(),
    url: z.string(),
    /** False if this very note had been proposed before. */
    created: z.boolean(),
  }),
  permission: "agent",
  accounts: "reviewer",
  effect: "write",
  async handler(input, { app, caller, about }) {
    const scope = await resolveScope(app, input, caller);
    const branch = input.branch ?? resolveWorktree(scope, input.worktreePath).branch;
    if (!branch) throw noBranchHereError();
    about(branch);
    const note = await readNote(scope.repository, branch);
    if (!note) throw notFound("note_not_found", `Branch ${branch} has no note.`, "`wts list` shows those that do.");
    if (input.expectedVersion && input.expectedVersion !== noteVersion(note.content)) {
      throw conflict(
        "note_changed",
        `The note of ${branch} has changed since you read it.`,
        "Read it, then propose it again.",
      );
    }
    return { branch, ...(await proposeBranchNote(app, caller, { repository: scope.repository, ...note })) };
  },
});
