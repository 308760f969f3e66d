import { basename, isAbsolute, join, resolve } from "node:path";
import type { App } from "../../core/app.ts";
import { type Caller, hasRole } from "../../core/callers/caller.ts";
import { Environments } from "../../core/callers/environments.ts";
import type { CallContext } from "../../core/callers/roles.ts";
import { type AppError, invalid, notFound } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import { isDirectory, realPath } from "../../system/files.ts";
import { findRepository, type Worktree, worktreeContaining, worktreeLabel } from "../../system/git/repository.ts";
import { isInside } from "../../system/paths.ts";
import { clip, wtsCommand } from "../../system/text.ts";
import { refreshWorktrees } from "../worktree-state/index.ts";
import { readRepositoryConfig } from "./config.ts";
import { Projects } from "./registry.ts";
import { beforeCommand } from "./slots.ts";
import type { Project } from "./tables.ts";

export { worktreeContaining };

export const projectField = { projectId: line(200).optional().describe("Id or name. Default: the one you are in.") };
export const targetFields = {
  ...projectField,
  worktreePath: line(4096).optional().describe("Path, branch or folder name. Default: the one you are in."),
};

export interface Target {
  projectId?: string;
  worktreePath?: string;
}

/** The repository that a call is about, and where the caller stands in it. */
export interface Scope {
  repository: string;
  worktrees: Worktree[];
  /** The caller's directory as a real path, if it lies in this repository. */
  directory?: string;
  /** The worktree that the caller is in. */
  here?: Worktree;
  /** Set when the caller named one. */
  project?: Project;
}

function formatNames(names: string[]): string {
  return clip(names.join(", "), 400);
}

function findNamedProject(projects: Project[], name: string, repositoryHere: string | undefined): Project {
  const isLocalName = (project: Project): boolean =>
    project.repository === repositoryHere && project.configKey === name;
  const project = projects.find(isLocalName) ?? projects.find((project) => project.name === name);
  if (project) return project;
  const known = projects.length > 0 ? `The projects are: ${formatNames(projects.map(({ name }) => name))}.` : "";
  throw notFound("project_not_found", `There is no project ${name}.`, known || "Run `wts up` in a repository.");
}

/** A project by id or name, without reading its repository, which may be gone. */
export async function namedProject(app: App, name: string, caller: Caller): Promise<Project> {
  const projects = app.use(Projects).listFor(caller);
  const byId = projects.find(({ id }) => id === name);
  return byId ?? findNamedProject(projects, name, await findVisibleRepository(caller.directory, caller));
}

/** To an account, a repository in which it has no role looks like any other folder. */
async function findVisibleRepository(directory: string | undefined, caller: Caller): Promise<string | undefined> {
  const repository = directory ? await findRepository(directory) : undefined;
  return hasRole(caller, repository, "viewer") ? repository : undefined;
}

async function impliedRepository(app: App, { worktreePath }: Target, caller: Caller): Promise<string> {
  const projects = app.use(Projects).listFor(caller);
  const known = new Set(projects.map(({ repository }) => repository));
  const here = await findVisibleRepository(caller.directory, caller);
  const named =
    worktreePath && isAbsolute(worktreePath) ? await findVisibleRepository(worktreePath, caller) : undefined;
  // An agent reaches only registered repositories and the one that it works in, never a free path.
  if (named && (known.has(named) || caller.role === "person")) return named;
  const [only] = known;
  const repository = here ?? (known.size === 1 ? only : undefined);
  if (repository) return repository;
  if (known.size === 0) {
    const where = caller.directory ? `${caller.directory} is not in a Git repository, and no` : "No";
    throw notFound("project_not_found", `${where} project is registered.`, "Run `wts up` in a repository.");
  }
  throw projectRequiredError(projects);
}

function projectRequiredError(candidates: Project[]): AppError {
  const names = formatNames(candidates.map(({ name }) => name));
  return invalid("project_required", `Several projects fit: ${names}.`, "Name one with --project (MCP: projectId).");
}

/** The repository that `resolveScope` would give, without reading it. */
export async function resolveRepository(target: Target, { app, caller }: CallContext): Promise<string> {
  const project = target.projectId ? await namedProject(app, target.projectId, caller) : undefined;
  return project?.repository ?? impliedRepository(app, target, caller);
}

export async function resolveScope(app: App, target: Target, caller: Caller): Promise<Scope> {
  const project = target.projectId ? await namedProject(app, target.projectId, caller) : undefined;
  const repository = project?.repository ?? (await impliedRepository(app, target, caller));
  if (!isDirectory(repository)) {
    const [gone] = app.use(Projects).list(repository);
    const hint = `Put it back, or run \`${wtsCommand("project remove", [(project ?? gone)?.name ?? "NAME"])}\`.`;
    throw notFound("repository_missing", `The repository ${repository} is gone.`, hint);
  }
  const environments = app.use(Environments);
  environments.enter(repository, caller);
  const worktrees = await refreshWorktrees(app, repository);
  for (const prepare of app.contributions(beforeCommand)) await prepare(app, repository);
  const directory = caller.directory && realPath(caller.directory);
  const here = directory ? worktreeContaining(worktrees, directory) : undefined;
  if (here) environments.rememberLastCommand(repository, caller);
  return { repository, worktrees, project, here, directory: here && directory };
}

/** Those whose folder is the innermost one that the caller is in. */
export function findProjectsAround({ here, directory }: Scope, projects: Project[]): Project[] {
  const around = projects
    .filter(({ dir }) => here && directory && isInside(join(here.path, dir), directory))
    .sort((a, b) => b.dir.length - a.dir.length);
  return around.filter(({ dir }) => dir === around[0]?.dir);
}

/** The project that was named, else the one whose folder the caller is in, else the repository's only one. */
export function resolveProject(app: App, scope: Scope): Project {
  if (scope.project) return scope.project;
  const candidates = requireProjects(app, scope);
  const around = findProjectsAround(scope, candidates);
  const fitting = around.length > 0 ? around : candidates;
  if (fitting[0] && fitting.length === 1) return fitting[0];
  throw projectRequiredError(fitting);
}

/** Every project of the repository; at least one. */
export function requireProjects(app: App, { repository, here }: Scope): Project[] {
  const projects = app.use(Projects).list(repository);
  if (projects.length > 0) return projects;
  throw notFound(
    "project_not_found",
    `No project is registered for ${here?.path ?? repository}.`,
    "Run `wts up` there.",
  );
}

/** The one resolver: a worktree by id, branch, folder name or path, with or without the configured prefix. */
export function findWorktree(scope: Scope, name: string): Worktree | undefined {
  const { worktrees, directory, here } = scope;
  const byName = (wanted: string): Worktree | undefined => {
    const byBranch = worktrees.filter(({ branch }) => branch === wanted);
    const matches = byBranch.length > 0 ? byBranch : worktrees.filter(({ path }) => basename(path) === wanted);
    if (matches.length < 2) return matches[0];
    const paths = formatNames(matches.map(({ path }) => path));
    throw invalid("worktree_ambiguous", `${name} could be any of: ${paths}.`, "Name it by its path.");
  };
  const byPath = (): Worktree | undefined => {
    if (!directory && !isAbsolute(name)) return undefined;
    const path = resolve(directory ?? "/", name);
    const real = realPath(path);
    const exact = worktrees.find((worktree) => worktree.path === (real ?? path));
    // A bare word that happens to be a sub-folder's name is a mistyped branch, not a path.
    return exact ?? (real && /^[./]/.test(name) ? worktreeContaining(worktrees, real) : undefined);
  };
  const byPrefix = (): Worktree | undefined => {
    const base = here ?? worktrees[0];
    const prefix = base && readRepositoryConfig(base.path, worktrees).worktrees.prefix;
    return prefix ? byName(prefix + name) : undefined;
  };
  return worktrees.find(({ id }) => id === name) ?? byName(name) ?? byPath() ?? byPrefix();
}

/** The named worktree, else the one that the caller is in. It may be missing from the disk. */
export function resolveWorktree(scope: Scope, name: string | undefined): Worktree {
  const worktree = name ? findWorktree(scope, name) : scope.here;
  if (worktree) return worktree;
  const known = `The worktrees are: ${formatNames(scope.worktrees.map(worktreeLabel)) || "none"}.`;
  if (!name) throw invalid("worktree_required", "Name a worktree (MCP: worktreePath).", known);
  throw notFound("worktree_not_found", `There is no worktree ${name}.`, `${known} \`wts wt start NAME\` makes one.`);
}

export function assertPresent(worktree: Worktree): Worktree {
  if (!worktree.missing) return worktree;
  const message = `The folder of worktree ${worktreeLabel(worktree)} is gone: ${worktree.path}.`;
  throw notFound("worktree_missing", message, "Put it back, or forget it with `wts wt prune`.");
}
