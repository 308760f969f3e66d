import { z } from "zod";
import {
  type Api,
  MAX_PAGES,
  nodes,
  optionalCommit,
  PAGE_INFO,
  PAGE_SIZE,
  page,
  readAllPages,
  webUrl,
} from "../api/api.ts";
import {
  type Checks,
  combineReviews,
  type Feedback,
  type ForgeClient,
  isWanted,
  type NewPullRequest,
  type PullRequest,
  type PullRequestEdit,
  type Review,
  type Wanted,
} from "../model.ts";

const FIELDS = `number url title state isDraft baseRefName headRefName headRefOid closedAt isCrossRepository
  headRepository { nameWithOwner } mergeCommit { oid } reviewDecision reviewRequests { totalCount }
  latestOpinionatedReviews(first: 20) { nodes { state } }
  commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }`;

/** Most branches have one pull request, and GitHub charges a query by what it may return. */
const FIRST_PAGE_SIZE = 5;

const withState = z.object({ state: z.string() });

const found = z.object({
  number: z.int(),
  url: webUrl,
  title: z.string(),
  state: z.enum(["OPEN", "CLOSED", "MERGED"]),
  isDraft: z.boolean(),
  baseRefName: z.string(),
  headRefName: z.string(),
  headRefOid: z.string(),
  closedAt: z.string().nullable(),
  mergeCommit: z.object({ oid: optionalCommit }).nullish(),
  isCrossRepository: z.boolean(),
  headRepository: z.object({ nameWithOwner: z.string() }).nullable(),
  /** Null unless the base requires reviews. */
  reviewDecision: z.string().nullable(),
  reviewRequests: z.object({ totalCount: z.int() }).nullable(),
  latestOpinionatedReviews: nodes(withState),
  commits: nodes(z.object({ commit: z.object({ statusCheckRollup: withState.nullable() }) })),
});

const CHECKS: Record<string, Checks> = { SUCCESS: "passing", FAILURE: "failing", ERROR: "failing" };
const REVIEWS: Record<string, Review> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes_requested",
  REVIEW_REQUIRED: "awaited",
};
const FAILED = ["FAILURE", "ERROR", "TIMED_OUT", "CANCELLED", "STARTUP_FAILURE", "ACTION_REQUIRED"];

const CHECK_FIELDS = `... on StatusContext { name: context outcome: state url: targetUrl summary: description }
  ... on CheckRun { databaseId name conclusion url: detailsUrl title summary
    annotations(first: 10) { nodes { path message location { start { line } } } } }`;

const text = z.string().nullish();
const check = z.object({
  ...{ name: z.string(), outcome: text, conclusion: text, url: text, title: text, summary: text },
  /** For a job of GitHub Actions, also the id of that job. */
  databaseId: z.number().nullish(),
  annotations: nodes(
    z.object({ path: z.string(), message: z.string(), location: z.object({ start: z.object({ line: z.int() }) }) }),
  ),
});
const comment = withState.extend({ author: z.object({ login: z.string() }).nullable(), body: z.string() });
const thread = z.object({
  ...{ isResolved: z.boolean(), path: z.string(), line: z.int().nullable() },
  comments: nodes(comment),
});

/** A job's log goes on after its last error, with the cleaning up, and each line begins with the time. */
function trimLog(log: string): string {
  const error = log.lastIndexOf("##[error]");
  const end = error < 0 ? -1 : log.indexOf("\n", error);
  return (end < 0 ? log : log.slice(0, end)).replace(/^[\d-]+T[\d:.]+Z /gm, "");
}

interface Search {
  wanted: Wanted;
  cursor?: string;
}

/** JSON's strings are GraphQL's too. */
function searchField({ wanted, cursor }: Search, index: number): string {
  if ("number" in wanted) return `s${index}: pullRequest(number: ${wanted.number}) { ...fields }`;
  const filter = `headRefName: ${JSON.stringify(wanted.branch)}, after: ${JSON.stringify(cursor ?? null)}`;
  const order = "orderBy: { field: CREATED_AT, direction: DESC }";
  return `s${index}: pullRequests(${filter}, first: ${cursor ? PAGE_SIZE : FIRST_PAGE_SIZE}, ${order}) { ${PAGE_INFO} nodes { ...fields } }`;
}

export class GitHub implements ForgeClient {
  constructor(
    private readonly api: Api,
    private readonly path: string,
  ) {}

  private async query<T>(fields: string, schema: z.ZodType<T>, signal: AbortSignal, fragment = ""): Promise<T> {
    const [owner, name] = this.path.split("/");
    const query = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { ${fields} } } ${fragment}`;
    const answer = await this.api.graphql(query, { owner, name }, z.object({ repository: schema.nullable() }), signal);
    if (!answer.repository) throw this.api.notFoundError(`repository ${this.path}`);
    return answer.repository;
  }

  private describe(one: z.output<typeof found>): PullRequest {
    const rollup = one.commits[0]?.commit.statusCheckRollup;
    const verdicts = one.latestOpinionatedReviews.map(({ state }) => REVIEWS[state]);
    return {
      ...{ number: one.number, url: one.url, title: one.title, endedAt: one.closedAt },
      mergeCommit: one.mergeCommit?.oid,
      ...{ base: one.baseRefName, branch: one.headRefName, head: one.headRefOid },
      state: one.state === "OPEN" ? (one.isDraft ? "draft" : "open") : one.state === "MERGED" ? "merged" : "closed",
      source: one.isCrossRepository ? (one.headRepository?.nameWithOwner ?? null) : this.path,
      checks: rollup ? (CHECKS[rollup.state] ?? "pending") : "none",
      review:
        REVIEWS[one.reviewDecision ?? ""] ??
        combineReviews([...verdicts, one.reviewRequests?.totalCount ? "awaited" : "none"]),
    };
  }

  /** One query holds a search for each branch, so its cost does not grow with the repository's pull requests. */
  async find(wanted: Wanted[], signal: AbortSignal): Promise<PullRequest[]> {
    const schema = z.record(z.string(), z.union([page(found), found]).nullable());
    const fragment = `fragment fields on PullRequest { ${FIELDS} }`;
    const waiting: Search[] = wanted.map((one) => ({ wanted: one }));
    const all: PullRequest[] = [];
    for (let left = wanted.length / PAGE_SIZE + MAX_PAGES; waiting.length > 0 && left > 0; left--) {
      const searches = waiting.splice(0, PAGE_SIZE);
      const answers = await this.query(searches.map(searchField).join(" "), schema, signal, fragment);
      for (const [index, search] of searches.entries()) {
        const answer = answers[`s${index}`];
        if (!answer) continue;
        const { items, next } = "items" in answer ? answer : { items: [answer], next: undefined };
        const own = items.map((one) => this.describe(one)).filter((one) => isWanted(one, search.wanted));
        all.push(...own);
        if (own.length === 0 && next) waiting.push({ ...search, cursor: next });
      }
    }
    return all;
  }

  async listCommits(number: number, signal: AbortSignal): Promise<string[]> {
    const path = `repos/${this.path}/pulls/${number}/commits?per_page`;
    return this.api.list(path, z.array(z.object({ sha: z.string() }).transform(({ sha }) => sha)), signal);
  }

  async readBody(number: number, signal: AbortSignal): Promise<string> {
    const path = `repos/${this.path}/pulls/${number}`;
    return (await this.api.json({ method: "GET", path, signal }, z.object({ body: text }))).body ?? "";
  }

  private listConnection<T>(
    number: number,
    name: string,
    fields: string,
    node: z.ZodType<T>,
    signal: AbortSignal,
  ): Promise<T[]> {
    const schema = z.object({ pullRequest: z.object({ list: page(node) }) });
    return readAllPages(async (cursor) => {
      const list = `list: ${name}(first: ${PAGE_SIZE}, after: ${JSON.stringify(cursor ?? null)}) { ${PAGE_INFO} nodes { ${fields} } }`;
      return (await this.query(`pullRequest(number: ${number}) { ${list} }`, schema, signal)).pullRequest.list;
    });
  }

  private async readFailingChecks(head: string, signal: AbortSignal): Promise<Feedback["failingChecks"]> {
    const rollup = z.object({ statusCheckRollup: z.object({ contexts: page(check) }).nullable() });
    const checks = await readAllPages(async (cursor) => {
      const contexts = `contexts(first: ${PAGE_SIZE}, after: ${JSON.stringify(cursor ?? null)}) { ${PAGE_INFO} nodes { ${CHECK_FIELDS} } }`;
      const fields = `object(oid: ${JSON.stringify(head)}) { ... on Commit { statusCheckRollup { ${contexts} } } }`;
      const { object } = await this.query(fields, z.object({ object: rollup.nullable() }), signal);
      return object?.statusCheckRollup?.contexts ?? { items: [] };
    });
    const failed = checks.filter(({ outcome, conclusion }) => FAILED.includes(outcome ?? conclusion ?? ""));
    const paths = failed.map(({ databaseId: id }) => (id ? `repos/${this.path}/actions/jobs/${id}/logs` : undefined));
    const logs = await this.api.readLogs(paths, signal);
    return failed.map(({ name, url, title, summary, annotations }, index) => {
      const notes = annotations.map(({ path, location, message }) => `${path}:${location.start.line}: ${message}`);
      return { name, url, output: [trimLog(logs[index] ?? ""), title, summary, ...notes].filter(Boolean).join("\n") };
    });
  }

  async readFeedback({ number, head }: PullRequest, signal: AbortSignal): Promise<Feedback> {
    const said = "author { login } body state";
    const inThread = `isResolved path line comments(first: 100) { nodes { ${said} } }`;
    const reviews = await this.listConnection(number, "reviews", said, comment, signal);
    const threads = await this.listConnection(number, "reviewThreads", inThread, thread, signal);
    const comments = [
      ...reviews,
      ...threads.flatMap(({ isResolved, path, line, comments }) =>
        isResolved ? [] : comments.map((one) => ({ ...one, path, line })),
      ),
    ];
    return {
      failingChecks: await this.readFailingChecks(head, signal),
      comments: comments
        .filter(({ state }) => state !== "PENDING" && state !== "DISMISSED")
        .map((one) => ({ ...one, author: one.author?.login })),
    };
  }

  asDraftTitle(title: string): string {
    return title;
  }

  async create({ source, branch, ...rest }: NewPullRequest, signal: AbortSignal): Promise<number> {
    const from =
      source === this.path ? { head: branch } : { head: `${source.split("/")[0]}:${branch}`, head_repo: source };
    const request = { method: "POST", path: `repos/${this.path}/pulls`, body: { ...from, ...rest }, signal } as const;
    return (await this.api.json(request, z.object({ number: z.int() }))).number;
  }

  async edit(number: number, body: PullRequestEdit, signal: AbortSignal): Promise<void> {
    await this.api.send({ method: "PATCH", path: `repos/${this.path}/pulls/${number}`, body, signal });
  }
}
