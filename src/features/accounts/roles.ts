import { resolve } from "node:path";
import { z } from "zod";
import { REPOSITORY_ROLES } from "../../core/callers/caller.ts";
import { invalid, notFound } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import type { Call } from "../../core/operations/operation.ts";
import { findRepository, repositoryName } from "../../system/git/repository.ts";
import { clip } from "../../system/text.ts";
import { Projects } from "../projects/index.ts";
import type { AccountRow } from "./tables.ts";

type Roles = AccountRow["roles"];

export const roleChangesField = z
  .record(line(4096), z.enum([...REPOSITORY_ROLES, "none"]))
  .describe("A role for each repository, which is named by one of its projects, its folder's name or a path.");

/** A repository that is gone can still be named, so that its role can be taken away. */
async function findNamedRepository({ app, caller }: Call, name: string, held: Roles): Promise<string> {
  const projects = app.use(Projects).list();
  const known = [...new Set([...projects.map(({ repository }) => repository), ...Object.keys(held)])];
  const project = projects.find((project) => project.id === name || project.name === name);
  const named = known.filter((repository) => repository === name || repositoryName(repository) === name);
  if (named.length > 1) {
    throw invalid(
      "repository_ambiguous",
      `Several repositories are named ${name}.`,
      `Give a path: ${named.join(", ")}.`,
    );
  }
  // A bare word is never a path: a mistyped name could be a folder of the repository that the caller is in.
  const isPath = /^\.|\//.test(name);
  const repository =
    project?.repository ?? named[0] ?? (isPath && (await findRepository(resolve(caller.directory ?? "/", name))));
  if (repository) return repository;
  const names = clip(projects.map(({ name }) => name).join(", "), 400);
  const hint = names ? `Name a project (${names}), or give a repository's path.` : "Give a repository's path.";
  const problem = isPath ? `${resolve(caller.directory ?? "/", name)} is not in a Git repository.` : undefined;
  throw notFound("repository_not_found", problem ?? `There is no project or repository ${name}.`, hint);
}

/** The roles after the changes. Those of other repositories stay. */
export async function changeRoles(call: Call, held: Roles, changes: z.output<typeof roleChangesField>): Promise<Roles> {
  const roles = { ...held };
  const asked = new Map<string, string>();
  for (const [name, role] of Object.entries(changes)) {
    const repository = await findNamedRepository(call, name, held);
    if ((asked.get(repository) ?? role) !== role) {
      const hint = "A role is for a whole repository, with all its projects. Give one.";
      throw invalid("roles_conflict", `Two different roles were given for ${repositoryName(repository)}.`, hint);
    }
    asked.set(repository, role);
    if (role === "none") delete roles[repository];
    else roles[repository] = role;
  }
  return roles;
}

/** For the activity log. */
export function summarizeAccount({ email, isOwner, roles }: AccountRow): string {
  const held = Object.entries(roles).map(([repository, role]) => `${role} of ${repositoryName(repository)}`);
  return `${email}: ${isOwner ? "owner" : held.join(", ") || "no role"}`;
}
