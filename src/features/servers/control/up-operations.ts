import { relative, resolve } from "node:path";
import { z } from "zod";
import { invalid } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { findRepository, type Worktree } from "../../../system/git/repository.ts";
import { readManifest } from "../../../system/packages.ts";
import { shellWord } from "../../../system/text.ts";
import {
  assertPresent,
  CONFIG_FILE,
  type Project,
  type ProjectDraft,
  Projects,
  portField,
  projectField,
  projectSummary,
  readRepositoryConfig,
  resolveScope,
  resolveWorktree,
  type Scope,
} from "../../projects/index.ts";
import { describeReservation, type Reservation, Reservations, reservationView } from "../../reservations/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { Upkeep } from "../capacity/upkeep.ts";
import { findsNothingToServe, lacksDevServer } from "../detection/absence.ts";
import { detectDevCommand } from "../detection/detect.ts";
import { discoverProjects } from "../detection/discover.ts";
import type { Server } from "../process/server.ts";
import { Sites } from "../sites/sites.ts";
import { compactStatus, describeCompactly } from "../status/status.ts";
import { listConfiguredProcesses, stopProcesses } from "../worktree-processes/lifecycle.ts";
import { describeProcess, processView, startAndKeep } from "../worktree-processes/operations.ts";
import { beforeUp } from "./before-up.ts";
import { assertMayTakeDown } from "./interruption.ts";
import { controlOutput, describeProjectServer, startWithoutActivating } from "./operations.ts";
import { draftStandIn, findStandIn, replaceStandIn } from "./stand-in.ts";
import { Switcher } from "./switching.ts";
import { adoptEnvironment, resolveSites } from "./targets.ts";

const upInput = z.strictObject({
  ...projectField,
  port: portField.optional(),
  packages: z.array(line(1024)).max(100).optional().describe("Folders of the workspace's packages to register."),
  all: z.boolean().optional().describe("Register every package that has a dev server."),
});

type UpInput = z.output<typeof upInput>;

/** The projects that `up` is about: those registered already, and those to register. */
async function chooseProjects(
  scope: Scope,
  worktree: Worktree,
  input: UpInput,
  { app }: Call,
  hasProcesses: boolean,
): Promise<ProjectDraft[]> {
  const { repository } = scope;
  const { path } = worktree;
  // Any package can be chosen, wherever the caller stands.
  const isChosen = input.all || Boolean(input.packages?.length);
  const { drafts, offers } = await discoverProjects(isChosen ? { ...scope, directory: path } : scope, worktree);
  const asDraft = ({ dir, configKey }: Project): ProjectDraft => ({
    repository,
    path,
    dir,
    configKey: configKey ?? undefined,
  });
  if (scope.project)
    return [
      drafts.find((draft) => app.use(Projects).findRegistered(draft) === scope.project) ?? asDraft(scope.project),
    ];

  const dirs = offers.map(({ dir }) => dir);
  const from = (base: string, dir: string): string => relative(path, resolve(base, dir));
  const named = (input.packages ?? []).map((dir) =>
    dirs.includes(from(path, dir)) ? from(path, dir) : from(scope.directory ?? path, dir),
  );
  // The root is no package: `up .` there is a plain `up`.
  const wanted = input.all ? dirs : named.filter(Boolean);
  const stray = wanted.find((dir) => !dirs.includes(dir));
  if (stray !== undefined) {
    throw invalid(
      "package_not_found",
      `${stray} is not a package with a dev server.`,
      `Those are: ${dirs.join(", ") || "none"}.`,
    );
  }
  const checkedDraft = (dir: string): ProjectDraft => {
    // Throws for a broken package.json, before anything is registered.
    readManifest(resolve(path, dir));
    return { repository, path, dir };
  };
  if (wanted.length > 0) return wanted.map(checkedDraft);
  const standIn = findStandIn(app, repository);
  const registered = app
    .use(Projects)
    .list(repository)
    .filter((project) => project !== standIn)
    .map(asDraft);
  const isConfiguredOrNamed = drafts.some(({ configKey, dir }) => configKey || dir);
  if (registered.length > 0 && !isConfiguredOrNamed) return registered;
  if (drafts.length > 0) return drafts;
  if (dirs.length === 1) return dirs.map(checkedDraft);
  if (dirs.length === 0) {
    // Whoever names a port or asks for all packages expects a server, and gets the error.
    if (input.all || (input.port && !hasProcesses)) await detectDevCommand(path, path);
    return [standIn ? asDraft(standIn) : await draftStandIn(app, scope, worktree)];
  }
  throw invalid(
    "choose_packages",
    `This workspace has several packages with a dev server: ${dirs.join(", ")}.`,
    `Choose with \`wts up ${shellWord(dirs[0] ?? ".")}\`, take them all with \`wts up --all\`, or describe them in ${CONFIG_FILE}.`,
    { offers },
  );
}

export const upProject = defineOperation({
  name: "up",
  summary: "Register the caller's repository and serve the caller's worktree on its stable ports.",
  input: upInput,
  output: z.object({
    servers: z.array(controlOutput.extend({ reservation: reservationView.nullable() })),
    processes: z.array(processView),
    /** Registered for their board. Nothing was found to serve. */
    withoutServer: z.array(projectSummary),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler(input, call) {
    const { app, caller } = call;
    const registry = app.use(Projects);
    if (!input.projectId && !(await findRepository(caller.directory ?? ""))) {
      const hint = "Run it in your project's folder, or pass --project.";
      throw invalid("not_a_repository", `${caller.directory ?? "The caller"} is not in a Git repository.`, hint);
    }
    const scope = await resolveScope(app, input, caller);
    const worktree = assertPresent(scope.here ?? resolveWorktree(scope, scope.worktrees[0]?.path));
    const config = readRepositoryConfig(worktree.path, scope.worktrees);
    const isWhole = !input.projectId && !input.packages?.length;
    const processes = isWhole ? listConfiguredProcesses(app, scope.repository, worktree, config) : [];
    const drafts = await chooseProjects(scope, worktree, input, call, processes.length > 0);
    if (input.port && drafts.length > 1) {
      const hint = `Add --project, or give each its \`port\` in ${CONFIG_FILE}.`;
      throw invalid("project_required", "One port was given for several projects.", hint);
    }
    const isOurs = registry.list().some(({ port }) => port === input.port);
    if (input.port && !isOurs) await registry.assertNoListener(input.port);

    const dirs = drafts.map(({ dir }) => dir);
    for (const prepare of app.contributions(beforeUp)) await prepare(call, scope, worktree, dirs);
    call.signal.throwIfAborted();
    await app.use(Upkeep).checkFolders(app.use(ServerPool).all());
    const servers: Server[] = [];
    const withoutServer: Project[] = [];
    await replaceStandIn(app, scope.repository, drafts);
    for (const draft of drafts.map((draft) => ({ ...draft, port: input.port ?? draft.port }))) {
      const project = await registry.register(draft);
      await registry.applyPort(project, draft, caller);
      const site = app.use(Sites).get(project);
      await adoptEnvironment(app, site, caller);
      if (lacksDevServer(app, site) && findsNothingToServe(project, worktree.path)) withoutServer.push(project);
      else servers.push(app.use(ServerPool).server(site, worktree.id));
    }
    call.about([...servers.map(({ label }) => label), ...withoutServer.map(({ name }) => name)].join(", "));

    // Where the stable port is reserved for another worktree, this one still gets its preview.
    const reservationOf = (project: Project): Reservation | undefined => app.use(Reservations).current(project.id);
    const aside = servers.filter(
      ({ site }) => (reservationOf(site.project)?.worktreeId ?? worktree.id) !== worktree.id,
    );
    const active = servers.filter((server) => !aside.includes(server));
    if (active.length > 0) await app.use(Switcher).activate(active, call);
    await startWithoutActivating(aside, call);
    await (servers.length > 0 ? startWithoutActivating(processes, call) : startAndKeep(processes, call));
    return {
      withoutServer,
      processes: processes.map((one) => describeProcess(app, one)),
      servers: servers.map((server) => {
        const reservation = reservationOf(server.site.project);
        return {
          ...describeProjectServer(server, call),
          reservation: reservation ? describeReservation(reservation) : null,
        };
      }),
    };
  },
});

export const downProject = defineOperation({
  name: "down",
  summary: "Stop every server and process of the caller's repository, or of one project, and free the stable ports.",
  input: z.strictObject(projectField),
  output: z.object({ projects: z.array(compactStatus) }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler(input, { app, caller, about, pointOfNoReturn }) {
    const scope = input.projectId ? undefined : await resolveScope(app, {}, caller);
    const processes = scope ? app.use(ServerPool).processes.all(scope.repository) : [];
    const hasOnlyProcesses = processes.length > 0 && app.use(Sites).all(scope?.repository).length === 0;
    const sites = hasOnlyProcesses ? [] : (await resolveSites(app, { ...input, all: !input.projectId }, caller)).sites;
    about(sites.map(({ project }) => project.name).join(", "));
    for (const site of sites) assertMayTakeDown(app, site, { caller });
    pointOfNoReturn();
    await Promise.all(sites.map((site) => app.use(Switcher).takeDown(site)));
    await stopProcesses(app, processes, false);
    return { projects: sites.map((site) => describeCompactly(app, site)) };
  },
});

export const registerRepository = defineOperation({
  name: "register_repository",
  summary: "Register the projects of the caller's repository, if it has none yet and they are plain to see.",
  input: z.strictObject({}),
  output: z.object({ projects: z.array(projectSummary) }),
  permission: "agent",
  effect: "write",
  async handler(_input, { app, caller, about }) {
    const registry = app.use(Projects);
    const scope = await resolveScope(app, {}, caller);
    if (scope.here && registry.list(scope.repository).length === 0) {
      about(scope.here.path);
      for (const draft of (await discoverProjects(scope, scope.here)).drafts) await registry.register(draft);
    }
    return { projects: scope.here ? registry.list(scope.repository) : [] };
  },
});
