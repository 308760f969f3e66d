import { z } from "zod";
import { type Api, nodes, optionalCommit, PAGE_INFO, PAGE_SIZE, page, readAllPages, webUrl } from "../api/api.ts";
import {
  type Checks,
  combineReviews,
  type Feedback,
  type ForgeClient,
  type NewPullRequest,
  type PullRequest,
  type PullRequestEdit,
  type Review,
  type Wanted,
} from "../model.ts";

const FIELDS = `iid webUrl title state draft sourceBranch targetBranch diffHeadSha mergedAt closedAt
  mergeCommitSha sourceProjectId targetProjectId sourceProject { fullPath } headPipeline { status }
  approvedBy { nodes { username } } reviewers { nodes { mergeRequestInteraction { reviewState } } }`;

const text = z.string().nullish();

const found = z.object({
  iid: z.coerce.number().int(),
  webUrl,
  title: z.string(),
  state: z.string(),
  draft: z.boolean(),
  sourceBranch: z.string(),
  targetBranch: z.string(),
  ...{ diffHeadSha: text, mergedAt: text, closedAt: text, mergeCommitSha: optionalCommit },
  sourceProjectId: z.int().nullable(),
  targetProjectId: z.int(),
  sourceProject: z.object({ fullPath: z.string() }).nullable(),
  headPipeline: z.object({ status: z.string() }).nullable(),
  approvedBy: nodes(z.object({})),
  reviewers: nodes(z.object({ mergeRequestInteraction: z.object({ reviewState: text }).nullable() })),
});

const CHECKS: Record<string, Checks> = { SUCCESS: "passing", FAILED: "failing", CANCELED: "failing", SKIPPED: "none" };
const REVIEWS: Record<string, Review> = { REQUESTED_CHANGES: "changes_requested", REVIEWED: "none" };

const details = z.object({
  description: text,
  head_pipeline: z.object({ id: z.int(), project_id: z.int(), web_url: text, yaml_errors: text }).nullish(),
});
const job = z.object({ id: z.int(), name: z.string(), web_url: text, allow_failure: z.boolean() });
const note = z.object({
  body: z.string(),
  system: z.boolean(),
  resolved: z.boolean().nullish(),
  author: z.object({ username: z.string() }),
  position: z.object({ new_path: text, new_line: z.int().nullish() }).nullish(),
});

function projectPath(path: string): string {
  return `projects/${encodeURIComponent(path)}`;
}

export class GitLab implements ForgeClient {
  constructor(
    private readonly api: Api,
    private readonly path: string,
  ) {}

  private describe(one: z.output<typeof found>): PullRequest {
    const { state, headPipeline, reviewers, approvedBy } = one;
    const verdicts = reviewers.map((user) => REVIEWS[user.mergeRequestInteraction?.reviewState ?? ""] ?? "awaited");
    return {
      ...{ number: one.iid, url: one.webUrl, title: one.title, endedAt: one.mergedAt ?? one.closedAt ?? null },
      ...{
        base: one.targetBranch,
        branch: one.sourceBranch,
        head: one.diffHeadSha ?? "",
        mergeCommit: one.mergeCommitSha,
      },
      state: state === "merged" || state === "closed" ? state : one.draft ? "draft" : "open",
      source: one.sourceProjectId === one.targetProjectId ? this.path : (one.sourceProject?.fullPath ?? null),
      checks: headPipeline ? (CHECKS[headPipeline.status] ?? "pending") : "none",
      review: combineReviews([...verdicts, approvedBy.length > 0 ? "approved" : "none"]),
    };
  }

  private async search(
    filter: "sourceBranches" | "iids",
    values: string[],
    signal: AbortSignal,
  ): Promise<PullRequest[]> {
    if (values.length === 0) return [];
    const list = `mergeRequests(${filter}: $values, first: ${PAGE_SIZE}, after: $cursor, sort: CREATED_DESC)`;
    const query = `query($path: ID!, $values: [String!], $cursor: String) {
      project(fullPath: $path) { ${list} { ${PAGE_INFO} nodes { ${FIELDS} } } } }`;
    const schema = z.object({ project: z.object({ mergeRequests: page(found) }).nullable() });
    const all = await readAllPages(async (cursor) => {
      const { project } = await this.api.graphql(query, { path: this.path, values, cursor }, schema, signal);
      if (!project) throw this.api.notFoundError(`project ${this.path}`);
      return project.mergeRequests;
    });
    return all.map((one) => this.describe(one));
  }

  /** Two queries where there are both kinds: together they would be too complex for GitLab's limit. */
  async find(wanted: Wanted[], signal: AbortSignal): Promise<PullRequest[]> {
    const branches = wanted.flatMap((one) => ("branch" in one ? one.branch : []));
    const numbers = wanted.flatMap((one) => ("number" in one ? String(one.number) : []));
    return [
      ...(await this.search("sourceBranches", branches, signal)),
      ...(await this.search("iids", numbers, signal)),
    ];
  }

  private requestPath(number: number): string {
    return `${projectPath(this.path)}/merge_requests/${number}`;
  }

  listCommits(number: number, signal: AbortSignal): Promise<string[]> {
    const ids = z.array(z.object({ id: z.string() }).transform(({ id }) => id));
    return this.api.list(`${this.requestPath(number)}/commits?per_page`, ids, signal);
  }

  private readDetails(number: number, signal: AbortSignal): Promise<z.output<typeof details>> {
    return this.api.json({ method: "GET", path: this.requestPath(number), signal }, details);
  }

  async readBody(number: number, signal: AbortSignal): Promise<string> {
    return (await this.readDetails(number, signal)).description ?? "";
  }

  private async readFailingChecks(
    { number, checks }: PullRequest,
    signal: AbortSignal,
  ): Promise<Feedback["failingChecks"]> {
    const pipeline = (await this.readDetails(number, signal)).head_pipeline;
    if (!pipeline) return [];
    // A fork's pipeline runs in the fork.
    const project = `projects/${pipeline.project_id}`;
    const jobs = await this.api.list(
      `${project}/pipelines/${pipeline.id}/jobs?scope=failed&per_page`,
      z.array(job),
      signal,
    );
    const failed = jobs.filter(({ allow_failure }) => !allow_failure);
    const logs = await this.api.readLogs(
      failed.map(({ id }) => `${project}/jobs/${id}/trace`),
      signal,
    );
    const failing = failed.map(({ name, web_url: url }, index) => ({ name, url, output: logs[index] }));
    if (failing.length > 0 || checks !== "failing") return failing;
    return [{ name: "pipeline", url: pipeline.web_url, output: pipeline.yaml_errors }];
  }

  async readFeedback(pullRequest: PullRequest, signal: AbortSignal): Promise<Feedback> {
    const path = `${this.requestPath(pullRequest.number)}/discussions?per_page`;
    const discussions = await this.api.list(path, z.array(z.object({ notes: z.array(note) })), signal);
    const comments = discussions
      .flatMap(({ notes }) => notes)
      .filter(({ system, resolved }) => !system && !resolved)
      .map(({ author, body, position }) => ({
        author: author.username,
        body,
        path: position?.new_path,
        line: position?.new_line,
      }));
    return { failingChecks: await this.readFailingChecks(pullRequest, signal), comments };
  }

  asDraftTitle(title: string): string {
    return /^(Draft:|\[Draft\]|\(Draft\))/i.test(title) ? title : `Draft: ${title}`;
  }

  async create({ source, branch, base, title, body, draft }: NewPullRequest, signal: AbortSignal): Promise<number> {
    const readTarget = { method: "GET", path: projectPath(this.path), signal } as const;
    const target = source === this.path ? undefined : await this.api.json(readTarget, z.object({ id: z.int() }));
    const fields = {
      ...{ source_branch: branch, target_branch: base, target_project_id: target?.id },
      ...{ title: draft ? this.asDraftTitle(title) : title, description: body },
    };
    const request = { method: "POST", path: `${projectPath(source)}/merge_requests`, body: fields, signal } as const;
    return (await this.api.json(request, z.object({ iid: z.int() }))).iid;
  }

  async edit(number: number, { title, body, base }: PullRequestEdit, signal: AbortSignal): Promise<void> {
    const fields = { title, description: body, target_branch: base };
    await this.api.send({ method: "PUT", path: this.requestPath(number), body: fields, signal });
  }
}
