import { z } from "zod";
import { errorCode } from "../../../core/errors.ts";
import { type Api, optionalCommit, webUrl } from "../api/api.ts";
import {
  type Checks,
  choosePullRequest,
  combineReviews,
  type Feedback,
  type FindOptions,
  type ForgeClient,
  isOpen,
  type NewPullRequest,
  type PullRequest,
  type PullRequestEdit,
  type Review,
  type Wanted,
} from "../model.ts";

const text = z.string().nullish();
const user = z.object({ login: z.string() }).nullish();
const side = z.object({
  /** The branch's name. `ref` stops being that once the branch is deleted. */
  label: z.string(),
  sha: z.string(),
  repo_id: z.int(),
  repo: z.object({ full_name: z.string() }).nullish(),
});

const found = z.object({
  ...{ number: z.int(), html_url: webUrl, title: z.string(), state: z.enum(["open", "closed"]) },
  ...{ draft: z.boolean().optional(), merged: z.boolean(), updated_at: z.string(), closed_at: text },
  ...{ head: side, base: side, merge_commit_sha: optionalCommit },
});
const status = z.object({ status: z.string(), context: z.string(), description: text, target_url: text });
const review = z.object({
  ...{ id: z.int(), user, state: z.string(), body: z.string() },
  ...{ dismissed: z.boolean(), comments_count: z.int() },
});
const reviewComment = z.object({
  ...{ user, body: z.string(), path: z.string(), resolver: user },
  ...{ position: z.int(), original_position: z.int() },
});

const CHECKS: Record<string, Checks> = { failure: "failing", error: "failing", pending: "pending" };
const REVIEWS: Record<string, Review> = {
  APPROVED: "approved",
  REQUEST_CHANGES: "changes_requested",
  REQUEST_REVIEW: "awaited",
};

/** How long after an update its checks may still be about to begin. */
const STARTING_MS = 5 * 60_000;
/** Checks that have ended may be run again, which only asking shows. One pull request is asked in each such span. */
const RECHECK_MS = 60_000;
/** Checks that have not failed are seldom run again without a push, so what was read of them stands for this long. */
const SETTLED_MS = 10 * 60_000;
/** Beside the list, however many worktrees there are. */
const READS_PER_REFRESH = 8;

interface Seen {
  pullRequest: PullRequest;
  updatedAt: number;
  /** By the forge's clock: its reviews were read after this. A review counts as an update. */
  reviewsAt: number;
  /** By the forge's clock: when its checks were read, or 0 if that was before its last update. */
  checksAt: number;
  /** The number of the last read of each part, or 0. */
  turns: Record<Part, number>;
}

const PARTS = ["checks", "reviews"] as const;
type Part = (typeof PARTS)[number];

interface Read {
  seen: Seen;
  part: Part;
}

function listReads(open: Seen[]): Read[] {
  return open.flatMap((seen) => PARTS.map((part) => ({ seen, part })));
}

/** Until a part has had its first turn, what an earlier controller heard of it stands. */
function recall(seen: Seen, known: PullRequest[]): void {
  const { pullRequest, turns } = seen;
  const before = known.find(({ url, head }) => url === pullRequest.url && head === pullRequest.head);
  if (!before) return;
  const [{ checks }, { review }] = [turns.checks ? pullRequest : before, turns.reviews ? pullRequest : before];
  seen.pullRequest = { ...pullRequest, checks, review };
}

/** Gitea and Forgejo. They cannot search by branch, so this keeps their list, and reads only what was updated. */
export class Gitea implements ForgeClient {
  private readonly seen = new Map<number, Seen>();
  /** By the forge's clock: all that was updated before this has been seen. */
  private listedUpTo = 0;
  private hasSeenChecks = false;
  private reads = 0;
  private recheckedAt = 0;
  private readonly root: string;

  constructor(
    private readonly api: Api,
    private readonly path: string,
  ) {
    this.root = `repos/${path}`;
  }

  private remember(one: z.output<typeof found>): void {
    const { number, head, base } = one;
    const updatedAt = Date.parse(one.updated_at);
    const before = this.seen.get(number);
    const same = before?.pullRequest.head === head.sha ? before : undefined;
    const [checks, review] = [same?.pullRequest.checks ?? "none", same?.pullRequest.review ?? "none"] as const;
    const pullRequest: PullRequest = {
      ...{ number, url: one.html_url, title: one.title, endedAt: one.closed_at ?? null, checks, review },
      ...{ base: base.label, branch: head.label, head: head.sha, mergeCommit: one.merge_commit_sha },
      state: one.merged ? "merged" : one.state === "open" && one.draft ? "draft" : one.state,
      source: head.repo_id === base.repo_id ? this.path : (head.repo?.full_name ?? null),
    };
    // Whoever updates it may also have run its checks again.
    const checksAt = same?.updatedAt === updatedAt ? same.checksAt : 0;
    const turns = before?.turns ?? { checks: 0, reviews: 0 };
    this.seen.set(number, { pullRequest, updatedAt, reviewsAt: same?.reviewsAt ?? 0, checksAt, turns });
  }

  private async readUpdates(signal: AbortSignal): Promise<void> {
    const isKnown = ({ updated_at }: z.output<typeof found>): boolean => Date.parse(updated_at) < this.listedUpTo;
    const path = `${this.root}/pulls?state=all&sort=recentupdate&limit`;
    const updated = await this.api.list(path, z.array(found), signal, (page) => page.some(isKnown));
    for (const one of updated) this.remember(one);
    this.listedUpTo = Math.max(this.listedUpTo, ...updated.map(({ updated_at }) => Date.parse(updated_at)));
  }

  private async readOne(number: number, signal: AbortSignal): Promise<void> {
    try {
      this.remember(await this.api.json({ method: "GET", path: `${this.root}/pulls/${number}`, signal }, found));
    } catch (error) {
      if (errorCode(error) !== "forge_not_found") throw error;
    }
  }

  private listStatuses(head: string, signal: AbortSignal): Promise<z.output<typeof status>[]> {
    const latest = z.object({ statuses: z.array(status).nullish() }).transform(({ statuses }) => statuses ?? []);
    return this.api.list(`${this.root}/commits/${encodeURIComponent(head)}/status?limit`, latest, signal);
  }

  private async listReviews(number: number, signal: AbortSignal): Promise<z.output<typeof review>[]> {
    const all = await this.api.list(`${this.root}/pulls/${number}/reviews?limit`, z.array(review), signal);
    return all.filter(({ state }) => state !== "PENDING").sort((a, b) => a.id - b.id);
  }

  private async readChecks(seen: Seen, signal: AbortSignal): Promise<void> {
    const statuses = await this.listStatuses(seen.pullRequest.head, signal);
    const outcomes = statuses.map(({ status }) => CHECKS[status] ?? "passing");
    const checks = (["failing", "pending", "passing"] as const).find((one) => outcomes.includes(one)) ?? "none";
    this.hasSeenChecks ||= checks !== "none";
    seen.pullRequest = { ...seen.pullRequest, checks };
    seen.checksAt = this.api.answeredAt;
  }

  private async readReviews(seen: Seen, signal: AbortSignal): Promise<void> {
    const { answeredAt } = this.api;
    const reviews = await this.listReviews(seen.pullRequest.number, signal);
    const verdicts = reviews.filter(({ state, dismissed }) => state in REVIEWS && !dismissed);
    const latest = new Map(verdicts.map(({ user, state }) => [user?.login, REVIEWS[state]]));
    seen.pullRequest = { ...seen.pullRequest, review: combineReviews([...latest.values()]) };
    seen.reviewsAt = answeredAt;
  }

  /** Gitea can be asked for the reviews and the checks of only one pull request at a time. So the due ones take turns. */
  private chooseReads(open: Seen[]): Read[] {
    const now = this.api.answeredAt;
    const isStarting = ({ updatedAt }: Seen): boolean => now - updatedAt < STARTING_MS;
    // A check does not count as an update.
    const needsChecks = (seen: Seen): boolean => {
      const { checks } = seen.pullRequest;
      return !seen.checksAt || checks === "pending" || (checks === "none" && this.hasSeenChecks && isStarting(seen));
    };
    // What was read while more checks could still begin is read once more.
    const mayHaveChanged = ({ pullRequest, checksAt, updatedAt }: Seen): boolean =>
      pullRequest.checks === "failing" || checksAt - updatedAt < STARTING_MS || now - checksAt >= SETTLED_MS;
    // Times are whole seconds, so a read in the second of an update may have come before another.
    const isDue = ({ seen, part }: Read): boolean =>
      part === "checks" ? needsChecks(seen) : seen.reviewsAt <= seen.updatedAt;
    const all = listReads(open).sort((a, b) => a.seen.turns[a.part] - b.seen.turns[b.part]);
    const due = all.filter(isDue);
    const ended = all.filter((read) => read.part === "checks" && !isDue(read) && mayHaveChanged(read.seen));
    const overdue = Math.max(1, Math.floor((now - this.recheckedAt) / RECHECK_MS));
    this.recheckedAt = now;
    return [...ended.slice(0, 1), ...due, ...ended.slice(1, overdue)].slice(0, READS_PER_REFRESH);
  }

  async find(wanted: Wanted[], signal: AbortSignal, { exact, known = [] }: FindOptions): Promise<PullRequest[]> {
    await this.readUpdates(signal);
    for (const one of wanted) if ("number" in one && !this.seen.has(one.number)) await this.readOne(one.number, signal);
    const all = [...this.seen.values()].map(({ pullRequest }) => pullRequest);
    const chosen = wanted.flatMap((one) => this.seen.get(choosePullRequest(all, one)?.number ?? 0) ?? []);
    for (const seen of chosen) recall(seen, known);
    const open = [...new Set(chosen)].filter(({ pullRequest }) => isOpen(pullRequest));
    for (const { seen, part } of exact ? listReads(open) : this.chooseReads(open)) {
      seen.turns[part] = ++this.reads;
      await (part === "checks" ? this.readChecks(seen, signal) : this.readReviews(seen, signal));
    }
    return chosen.map(({ pullRequest }) => pullRequest);
  }

  listCommits(number: number, signal: AbortSignal): Promise<string[]> {
    const ids = z.array(z.object({ sha: z.string() }).transform(({ sha }) => sha));
    return this.api.list(`${this.root}/pulls/${number}/commits?verification=false&files=false&limit`, ids, signal);
  }

  async readBody(number: number, signal: AbortSignal): Promise<string> {
    const path = `${this.root}/pulls/${number}`;
    return (await this.api.json({ method: "GET", path, signal }, z.object({ body: text }))).body ?? "";
  }

  async readFeedback({ number, head }: PullRequest, signal: AbortSignal): Promise<Feedback> {
    const comments: Feedback["comments"] = [];
    // Only the first comment of a thread says that it is resolved.
    const resolvedThreads = new Map<string, boolean>();
    for (const { id, user, body, dismissed, comments_count } of await this.listReviews(number, signal)) {
      if (!dismissed) comments.push({ author: user?.login, body });
      const request = { method: "GET", path: `${this.root}/pulls/${number}/reviews/${id}/comments`, signal } as const;
      for (const one of comments_count > 0 ? await this.api.json(request, z.array(reviewComment)) : []) {
        const { path, position, original_position: oldPosition } = one;
        const thread = `${position} ${oldPosition} ${path}`;
        if (!resolvedThreads.has(thread)) resolvedThreads.set(thread, Boolean(one.resolver));
        if (!resolvedThreads.get(thread))
          comments.push({ author: one.user?.login, body: one.body, path, line: position || oldPosition });
      }
    }
    const failingChecks = (await this.listStatuses(head, signal))
      .filter(({ status }) => CHECKS[status] === "failing")
      .map(({ context, target_url, description }) => ({ name: context, url: target_url, output: description }));
    return { failingChecks, comments };
  }

  asDraftTitle(title: string): string {
    return /^(WIP:|\[WIP\])/i.test(title) ? title : `WIP: ${title}`;
  }

  async create({ source, branch, base, title, body, draft }: NewPullRequest, signal: AbortSignal): Promise<number> {
    const head = source === this.path ? branch : `${source.split("/")[0]}:${branch}`;
    const fields = { head, base, body, title: draft ? this.asDraftTitle(title) : title };
    const created = await this.api.json({ method: "POST", path: `${this.root}/pulls`, body: fields, signal }, found);
    this.remember(created);
    return created.number;
  }

  async edit(number: number, body: PullRequestEdit, signal: AbortSignal): Promise<void> {
    await this.api.send({ method: "PATCH", path: `${this.root}/pulls/${number}`, body, signal });
  }
}
