import { homedir } from "node:os";
import { relative, resolve } from "node:path";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import { conflict, forbidden, invalid, notFound } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { pageInput, pageOutput, paginate, shortenPage } from "../../core/operations/paging.ts";
import { isDirectory, realPath } from "../../system/files.ts";
import { findRepository, listWorktrees } from "../../system/git/repository.ts";
import { isInside } from "../../system/paths.ts";
import { shellWord, wtsCommand } from "../../system/text.ts";
import { findConfigKey, readRepositoryConfig } from "./config.ts";
import { confineToRoot, listFolders } from "./folders.ts";
import { type ProjectDraft, Projects } from "./registry.ts";
import { movePortRemedy } from "./remedies.ts";
import { namedProject, worktreeContaining } from "./resolve.ts";

export const portField: z.ZodInt = z.int().min(1).max(65535);

export const projectSummary = z.object({
  id: z.string(),
  name: z.string(),
  port: z.int(),
  path: z.string(),
  dir: z.string(),
  repository: z.string(),
});

export function browseRoot(app: App): string {
  return app.exposure?.browseRoot ?? homedir();
}

async function draftProject(path: string, { caller }: Call): Promise<ProjectDraft> {
  const wanted = resolve(caller.directory ?? "/", path);
  const folder = caller.confinedTo ? confineToRoot(caller.confinedTo, path) : realPath(wanted);
  if (!folder || !isDirectory(folder))
    throw notFound("folder_missing", `${wanted} is not a folder.`, "Check the path.");
  const repository = await findRepository(folder);
  if (!repository) {
    throw invalid(
      "not_a_repository",
      `${folder} is not in a Git repository.`,
      "Check the path, or run `git init` there.",
    );
  }
  if (caller.role !== "person" && repository !== (caller.directory && (await findRepository(caller.directory)))) {
    throw forbidden(
      "forbidden",
      "An agent may register only the repository that it works in.",
      "Ask the user to add it.",
    );
  }
  const worktrees = await listWorktrees(repository);
  const checkout = worktreeContaining(worktrees, folder)?.path;
  // A bare repository's folder may contain its worktrees, and the user may name that folder itself.
  if (checkout && isInside(checkout, repository) && isInside(repository, folder)) {
    const hint = `Add the checkout instead: \`wts project add ${shellWord(checkout)}\`.`;
    throw invalid("git_folder", `${folder} holds Git's own data, not a project.`, hint);
  }
  const dir = checkout ? relative(checkout, folder) : "";
  const config = readRepositoryConfig(checkout ?? folder, worktrees);
  const configKey = findConfigKey({ dir, configKey: null }, config);
  return { repository, dir, path: checkout ?? folder, configKey, config };
}

export const addProject = defineOperation({
  name: "add_project",
  summary: "Register a folder of a Git repository as a project with a stable port.",
  input: z.strictObject({ path: line(4096), name: line(100).trim().min(1).optional(), port: portField.optional() }),
  output: projectSummary.extend({
    /** False if the folder was a project already. */
    created: z.boolean(),
  }),
  permission: "agent",
  effect: "write",
  async handler({ path, name, port }, call) {
    const draft = await draftProject(path, call);
    const created = !call.app.use(Projects).findRegistered(draft);
    const project = await call.app.use(Projects).register({ ...draft, name, port });
    call.about(project.name);
    if ((name ?? project.name) === project.name && (port ?? project.port) === project.port)
      return { ...project, created };
    const moves = port && port !== project.port ? [movePortRemedy("change_port", project, port)] : [];
    throw conflict(
      "project_exists",
      `That folder is already project ${project.name}, on port ${project.port}.`,
      `\`wts project port\` changes its port. To register it afresh, first run \`${wtsCommand("project remove", [project.name])}\`.`,
    ).offering(...moves);
  },
});

export const listProjects = defineOperation({
  name: "list_projects",
  summary: "List the projects. A project is a folder of a repository plus a stable port.",
  input: z.strictObject(pageInput),
  output: z.object({ projects: z.array(projectSummary), ...pageOutput }),
  permission: "agent",
  accounts: "anyone",
  effect: "read",
  toolset: "default",
  handler(page, { app, caller }) {
    const { items, ...paging } = paginate(app.use(Projects).listFor(caller), page);
    return { projects: items, ...paging };
  },
  shorten: (result, input) => shortenPage("projects", result, input),
});

export const removeProject = defineOperation({
  name: "remove_project",
  summary: "Stop a project's servers and forget it. Nothing in the repository is touched.",
  input: z.strictObject({ projectId: line(200) }),
  output: projectSummary,
  permission: "person",
  effect: "destructive",
  async handler({ projectId }, { app, caller, about }) {
    const project = await namedProject(app, projectId, caller);
    about(project.name);
    await app.use(Projects).remove(project, caller);
    return project;
  },
});

export const browseFolders = defineOperation({
  name: "browse_folders",
  summary: "List the folders under the browse root, for picking a project.",
  input: z.strictObject({ path: line(4096).default(".") }),
  output: z.object({
    path: z.string(),
    parent: z.string().nullable(),
    folders: z.array(z.object({ name: z.string(), path: z.string(), isRepository: z.boolean() })),
    truncated: z.boolean(),
  }),
  permission: "person",
  effect: "read",
  handler: ({ path }, { app }) => listFolders(browseRoot(app), path),
});
