import { z } from "zod";
import { toAppError } from "../../core/errors.ts";
import { defineOperation } from "../../core/operations/operation.ts";
import { describeAgentsByRepository, knownScopes } from "../agents/index.ts";
import { freshnessField, KnownWorktrees } from "../worktree-state/index.ts";
import { collectItems } from "./collect.ts";
import { byNeed, inboxItem } from "./items.ts";

export const getInbox = defineOperation({
  name: "get_inbox",
  summary:
    "List what waits for a person in all repositories: questions, approvals, failures, lost agents, then work to review.",
  input: z.strictObject(freshnessField),
  output: z.object({
    items: z.array(inboxItem),
    /** Names each repository that could not be read in full. */
    notices: z.array(z.string()),
  }),
  permission: "person",
  accounts: "anyone",
  effect: "read",
  async handler({ freshness }, call) {
    const { app, caller } = call;
    // A merge request or a failure needs neither a project nor an agent of ours.
    const scopes = await knownScopes(app, caller, app.use(KnownWorktrees).listRepositoriesWithTasks());
    const agents = await describeAgentsByRepository(app, scopes, { fresh: freshness === "exact" });
    const parts = await Promise.all(
      scopes.map(async (scope) => {
        const { items, unread } = await collectItems(call, scope, agents.get(scope.repository) ?? [], freshness);
        return { items, notice: unread ? `${scope.repository}: ${toAppError(unread).message}` : [] };
      }),
    );
    return { items: parts.flatMap(({ items }) => items).sort(byNeed), notices: parts.flatMap(({ notice }) => notice) };
  },
});
