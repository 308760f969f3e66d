import { z } from "zod";
import { pullRequestFact } from "../projects/index.ts";

export const pullRequest = pullRequestFact.extend({
  title: z.string(),
  /** The branch that it would be merged into. */
  base: z.string(),
  /** The branch that it comes from. */
  branch: z.string(),
  /** The repository of that branch, such as `ann/shop`. Null if it was deleted. */
  source: z.string().nullable(),
  head: z.string(),
  /** When it was merged or closed. */
  endedAt: z.string().nullable(),
  /** The commit that it became in its base. */
  mergeCommit: z.string().optional(),
});

export type PullRequest = z.output<typeof pullRequest>;
export type Checks = PullRequest["checks"];
export type Review = PullRequest["review"];

/** A pull request that is looked for: by its number, or by the branch and repository that it comes from. */
export type Wanted = { number: number } | { branch: string; source: string };

export interface Feedback {
  failingChecks: { name: string; url?: string | null; output?: string | null }[];
  /** Reviews, and the comments of threads that are not resolved. */
  comments: { author?: string; path?: string | null; line?: number | null; body: string }[];
}

export interface NewPullRequest {
  source: string;
  branch: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}

export type PullRequestEdit = Partial<Pick<NewPullRequest, "title" | "body" | "base">>;

export interface FindOptions {
  /** Nothing in the answer is remembered. */
  exact: boolean;
  /** What was last heard, for a client that cannot ask for all of it at once. */
  known?: PullRequest[];
}

/** One repository on a forge. */
export interface ForgeClient {
  /** Every pull request that may be one of these, for all of them at once. */
  find(wanted: Wanted[], signal: AbortSignal, options: FindOptions): Promise<PullRequest[]>;
  listCommits(number: number, signal: AbortSignal): Promise<string[]>;
  readBody(number: number, signal: AbortSignal): Promise<string>;
  readFeedback(pullRequest: PullRequest, signal: AbortSignal): Promise<Feedback>;
  /** The title that a draft needs to stay one. */
  asDraftTitle(title: string): string;
  /** Returns its number. */
  create(pullRequest: NewPullRequest, signal: AbortSignal): Promise<number>;
  edit(number: number, edit: PullRequestEdit, signal: AbortSignal): Promise<void>;
}

export function isOpen({ state }: Pick<PullRequest, "state">): boolean {
  return state === "open" || state === "draft";
}

export function isWanted({ number, branch, source }: PullRequest, wanted: Wanted): boolean {
  if ("number" in wanted) return number === wanted.number;
  // Anyone's fork may have a branch of the same name.
  return branch === wanted.branch && source?.toLowerCase() === wanted.source.toLowerCase();
}

/** The open one, else the latest. */
export function choosePullRequest(all: PullRequest[], wanted: Wanted): PullRequest | undefined {
  const fitting = all.filter((one) => isWanted(one, wanted)).sort((a, b) => b.number - a.number);
  return fitting.find(isOpen) ?? fitting[0];
}

/** Given each reviewer's last verdict. One request for changes outweighs any approvals. */
export function combineReviews(verdicts: (Review | undefined)[]): Review {
  return (["changes_requested", "approved", "awaited"] as const).find((one) => verdicts.includes(one)) ?? "none";
}

/** The text and the target of a pull request that is about to be opened or updated. */
export const proposal = z.object({
  /** The web address of the repository that gets it. */
  repository: z.string(),
  base: z.string(),
  title: z.string(),
  /** Only a title that was given replaces that of an open pull request. */
  isTitleGiven: z.boolean(),
  summary: z.string(),
  /** A summary that was given stays until another is given. */
  isSummaryGiven: z.boolean(),
  /** What the receipts say of the commit. */
  tests: z.string(),
  draft: z.boolean(),
});

export type Proposal = z.output<typeof proposal>;
