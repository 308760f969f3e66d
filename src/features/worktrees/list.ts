import { z } from "zod";
import { defineOperation } from "../../core/operation.ts";
import { pageInput, pageOutput, paginate } from "../../core/paging.ts";
import { findDefaultBranch } from "../../system/repository.ts";
import { factsProviders, projectField, resolveScope, worktreeFacts } from "../projects/index.ts";
import { GitFactsReader, gitFacts } from "./git-facts.ts";

export const worktreeRow = z.object({
  path: z.string(),
  branch: z.string().nullable(),
  head: z.string().nullable(),
  isMain: z.boolean(),
  /** The caller is in it. */
  current: z.boolean(),
  locked: z.boolean(),
  missing: z.boolean(),
  ...gitFacts.shape,
  ...worktreeFacts.shape,
});

export type WorktreeRow = z.output<typeof worktreeRow>;

/** More than fit in one MCP result, so there is no point in reading further ones. */
const MCP_ROWS = 25;

export const listWorktrees = defineOperation({
  name: "list_worktrees",
  summary: "List a repository's worktrees with branch, changes, distance from the default branch and preview URL.",
  input: z.strictObject({ ...projectField, ...pageInput }),
  output: z.object({
    repository: z.string(),
    defaultBranch: z.string().nullable(),
    worktrees: z.array(worktreeRow),
    ...pageOutput,
  }),
  permission: "agent",
  effect: "read",
  toolset: "default",
  async handler(input, { app, caller }) {
    const { repository, project, here, worktrees: all } = await resolveScope(app, input, caller);
    const limit = Math.min(input.limit ?? all.length, caller.via === "mcp" ? MCP_ROWS : all.length);
    const worktrees = all.slice(input.offset, input.offset + limit);
    const base = await findDefaultBranch(repository);
    const [fromGit, ...fromFeatures] = await Promise.all([
      app.use(GitFactsReader).read(repository, worktrees, base),
      ...app.contributions(factsProviders).map((provide) => provide({ app, repository, worktrees, project })),
    ]);
    const rows: WorktreeRow[] = worktrees.map((worktree, index) =>
      Object.assign(
        { ...worktree, current: worktree === here },
        fromGit[index],
        ...fromFeatures.map((facts) => facts.get(worktree.path)),
      ),
    );
    const { items } = paginate(rows, { offset: 0 }, caller);
    const end = input.offset + items.length;
    const paging = { total: all.length, nextOffset: end < all.length ? end : null };
    return { repository, defaultBranch: base?.name ?? null, worktrees: items, ...paging };
  },
});
