import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { findOwningRepository, requireRole } from "../../../core/callers/roles.ts";
import { type AppError, conflict, notFound, overLimit } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { randomId } from "../../../system/secrets.ts";
import { clip, plainLine, shellWord } from "../../../system/text.ts";
import { isoTime } from "../../../system/time.ts";
import { AgentMessages, promptField, quoteAsData } from "../../agents/index.ts";
import { assertPresent, resolveScope, type Target, targetFields } from "../../projects/index.ts";
import { changedFile, Diffs, diffSummary, resolveTask } from "../../worktrees/index.ts";
import type { ReviewComment } from "../tables.ts";
import { copyToRepository } from "./snapshots.ts";
import { ReviewStore } from "./store.ts";

const MAX_COMMENTS = 100;
const MAX_QUOTE_LENGTH = 300;
/** A message takes 64 KiB. Comments that could never be sent are refused while they can still be shortened. */
const MAX_MESSAGE_BYTES = 60 * 1024;

const commentFields = {
  path: z.string().min(1).max(4096),
  side: z.enum(["old", "new"]).default("new").describe("old: a removed line, by its number in the earlier file."),
  line: z.int().min(1),
  quote: z.string().max(20_000).default("").describe("The line as it was shown."),
  text: promptField,
};

const commentView = z.object({
  id: z.string(),
  ...commentFields,
  text: z.string(),
  accountId: z.string().nullable(),
  author: z.string().nullable(),
});
export type CommentView = z.output<typeof commentView>;

async function resolveReviewed(call: Call, target: Target): Promise<{ repository: string; worktree: Worktree }> {
  const scope = await resolveScope(call.app, target, call.caller);
  const worktree = assertPresent(resolveTask(scope, target.worktreePath));
  call.about(worktree.path);
  return { repository: scope.repository, worktree };
}

function writeMessage(comments: ReviewComment[]): string {
  const parts = comments.map(({ path, side, line, quote, text, author }, index) => {
    const place = `${plainLine(path)}:${line}${side === "old" ? " (a removed line)" : ""}`;
    return `Comment ${index + 1}${author ? `, by ${plainLine(author)}` : ""}\n${quoteAsData(`${place}\n${clip(quote, MAX_QUOTE_LENGTH)}`)}\n\n${text}`;
  });
  const opening =
    "The user has reviewed your changes. Each comment follows the place and the line that it is about, which are quoted as the user saw them. Deal with each, and say what you did.";
  return [opening, ...parts].join("\n\n");
}

export const addReviewComment = defineOperation({
  name: "add_review_comment",
  summary: "Comment on a line of a worktree's diff. The comment is kept until the review is sent.",
  input: z.strictObject({ ...targetFields, ...commentFields }),
  output: commentView,
  permission: "person",
  accounts: "reviewer",
  effect: "write",
  async handler({ projectId, worktreePath, ...written }, call) {
    const { worktree } = await resolveReviewed(call, { projectId, worktreePath });
    const store = call.app.use(ReviewStore);
    const { account, name } = call.caller;
    const signature = { accountId: account?.id ?? null, author: account ? name : null };
    const comment = { ...written, ...signature, id: randomId(), worktreeId: worktree.id, isSent: false };
    const unsent = [...(await store.listComments(worktree.id)).filter(({ isSent }) => !isSent), comment];
    if (unsent.length > MAX_COMMENTS || Buffer.byteLength(writeMessage(unsent)) > MAX_MESSAGE_BYTES) {
      const message = `A review holds at most ${MAX_COMMENTS} comments and ${MAX_MESSAGE_BYTES / 1024} KiB.`;
      throw overLimit("review_too_large", message, "Send the others first, or shorten this one.");
    }
    await store.addComment(comment);
    return comment;
  },
});

function commentGoneError(): AppError {
  return notFound("comment_not_found", "That comment has been sent or deleted.", "Reload the diff.");
}

async function locateComment(app: App, id: string): Promise<ReviewComment & { repository?: string }> {
  const comment = await app.use(ReviewStore).findComment(id);
  if (!comment) throw commentGoneError();
  return { ...comment, repository: findOwningRepository(app, comment.worktreeId) };
}

export const deleteReviewComment = defineOperation({
  name: "delete_review_comment",
  summary: "Delete a comment that has not been sent. A reviewer can delete only their own.",
  input: z.strictObject({ id: line(64) }),
  output: z.object({ id: z.string() }),
  permission: "person",
  accounts: "reviewer",
  findRepository: async ({ id }, { app }) => (await locateComment(app, id)).repository,
  effect: "write",
  async handler({ id }, { app, caller }) {
    const { accountId, repository } = await locateComment(app, id);
    if (accountId !== caller.account?.id) requireRole(caller, repository, "operator");
    if (await app.use(ReviewStore).deleteComment(id)) return { id };
    throw commentGoneError();
  },
});

export const sendReview = defineOperation({
  name: "send_review",
  summary: "Send comments to the worktree's agent as one message, and remember what was reviewed.",
  input: z.strictObject({
    ...targetFields,
    commentIds: z.array(line(64)).min(1).max(MAX_COMMENTS).describe("Those that were shown. No other is sent."),
    snapshot: z
      .string()
      .regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/)
      .describe("Of the diff that was shown, from review_worktree."),
  }),
  output: z.object({ agentId: z.string(), delivery: z.enum(["sent", "queued"]) }),
  permission: "person",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler({ commentIds, snapshot, ...target }, call) {
    const { app, caller } = call;
    const { repository, worktree } = await resolveReviewed(call, target);
    const store = app.use(ReviewStore);
    return store.sendings.run(worktree.id, async () => {
      const all = await store.listComments(worktree.id);
      const comments = all.filter(({ id, isSent }) => !isSent && commentIds.includes(id));
      if (comments.length !== new Set(commentIds).size) {
        throw conflict("review_outdated", "Some of these comments have been sent or deleted.", "Reload the diff.");
      }
      await copyToRepository(app, repository, snapshot);
      call.pointOfNoReturn();
      const { state, agentId } = await app
        .use(AgentMessages)
        .send(worktree.id, writeMessage(comments), caller, { mayAnswer: true });
      if (state === "no_agent" || !agentId) {
        const name = worktreeLabel(worktree);
        const hint = `Start one with \`wts wt agent ${shellWord(name)} --spec "PROMPT"\`. The comments are kept.`;
        throw notFound("agent_not_found", `${name} has no agent that we can write to.`, hint);
      }
      await store.recordSent(
        { worktreeId: worktree.id, repository, snapshot, agentId, sentAt: Date.now() },
        commentIds,
      );
      return { agentId, delivery: state };
    });
  },
});

export const getReview = defineOperation({
  name: "get_review",
  summary: "A worktree's unsent comments, its last review, and what has changed since that.",
  input: z.strictObject({
    ...targetFields,
    patch: z.boolean().default(false),
    file: z.string().min(1).max(4096).optional().describe("Only this file's patch."),
  }),
  output: z.object({
    unsent: z.array(commentView),
    last: z
      .object({
        sentAt: z.string(),
        comments: z.array(commentView),
        /** The agent has yet to end the turn that deals with it. */
        isPending: z.boolean(),
        /** The worktree's present one. */
        snapshot: z.string(),
        files: z.array(changedFile),
        /** Empty unless it is asked for, and if it is over the limit. */
        diff: z.string(),
      })
      .optional(),
  }),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  async handler({ patch, file, ...target }, call) {
    const { app } = call;
    const { repository, worktree } = await resolveReviewed(call, target);
    const store = app.use(ReviewStore);
    const [comments, review] = await Promise.all([store.listComments(worktree.id), store.findLast(worktree.id)]);
    const unsent = comments.filter(({ isSent }) => !isSent);
    if (!review) return { unsent };
    const turn = await app.use(AgentMessages).readLastTurn(review.agentId);
    const since = { ...(await diffSummary(app, repository, worktree)), from: review.snapshot };
    const files = await app.use(Diffs).files(repository, since.from, since.to);
    const chosen = files.find(({ path }) => path === file);
    const diff = patch ? await app.use(Diffs).patch(repository, since, chosen && [chosen]) : "";
    const last = {
      sentAt: isoTime(review.sentAt),
      comments: comments.filter(({ isSent }) => isSent),
      isPending: turn.state === "unfinished",
      snapshot: since.to,
      files,
      diff: diff ?? "",
    };
    return { unsent, last };
  },
});
