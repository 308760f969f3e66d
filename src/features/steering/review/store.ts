import { and, eq, inArray } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { type ReviewComment, reviewComments, reviews } from "../tables.ts";
import { pinReview, unpinReview } from "./snapshots.ts";

type Review = typeof reviews.$inferSelect;

export class ReviewStore {
  /** One worktree's reviews are sent one at a time, so that no comment goes twice. */
  readonly sendings: Serial = new Serial();

  constructor(private readonly app: App) {}

  listComments(worktreeId: string): Promise<ReviewComment[]> {
    const all = this.app.db.select().from(reviewComments).where(eq(reviewComments.worktreeId, worktreeId));
    return all.orderBy(reviewComments.path, reviewComments.line);
  }

  async findLast(worktreeId: string): Promise<Review | undefined> {
    return (await this.app.db.select().from(reviews).where(eq(reviews.worktreeId, worktreeId)))[0];
  }

  async findComment(id: string): Promise<ReviewComment | undefined> {
    return (await this.app.db.select().from(reviewComments).where(eq(reviewComments.id, id)))[0];
  }

  async addComment(comment: ReviewComment): Promise<void> {
    await this.app.db.insert(reviewComments).values(comment);
    this.announce(comment.worktreeId);
  }

  /** False if there is no such comment that is still to be sent. */
  async deleteComment(id: string): Promise<boolean> {
    const isDraft = and(eq(reviewComments.id, id), eq(reviewComments.isSent, false));
    const [deleted] = await this.app.db.delete(reviewComments).where(isDraft).returning();
    if (deleted) this.announce(deleted.worktreeId);
    return deleted !== undefined;
  }

  /** It takes the place of the worktree's earlier review. */
  async recordSent(review: Review, commentIds: string[]): Promise<void> {
    const { db } = this.app;
    const { repository, worktreeId, snapshot } = review;
    await pinReview(repository, worktreeId, snapshot);
    await db.batch([
      db.delete(reviewComments).where(and(eq(reviewComments.worktreeId, worktreeId), eq(reviewComments.isSent, true))),
      db.update(reviewComments).set({ isSent: true }).where(inArray(reviewComments.id, commentIds)),
      db.insert(reviews).values(review).onConflictDoUpdate({ target: reviews.worktreeId, set: review }),
    ]);
    this.announce(worktreeId);
  }

  /** Comments that were not sent stay, in case the worktree is restored. */
  async dropLast(worktreeId: string): Promise<void> {
    const [dropped] = await this.app.db.delete(reviews).where(eq(reviews.worktreeId, worktreeId)).returning();
    if (dropped) await unpinReview(dropped.repository, worktreeId);
  }

  async dropComments(worktreeId: string): Promise<void> {
    await this.app.db.delete(reviewComments).where(eq(reviewComments.worktreeId, worktreeId));
  }

  private announce(worktreeId: string): void {
    this.app.events.publish({ topic: "reviews", subject: worktreeId });
  }
}
