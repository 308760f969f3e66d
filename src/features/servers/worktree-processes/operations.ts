import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { Environments } from "../../../core/callers/environments.ts";
import { errorCode } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { pageInput, pageOutput, paginate, shortenPage } from "../../../core/operations/paging.ts";
import {
  assertPresent,
  readRepositoryConfig,
  resolveScope,
  resolveWorktree,
  type Scope,
  type Target,
  targetFields,
} from "../../projects/index.ts";
import { claimTokenField } from "../../reservations/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { Upkeep } from "../capacity/upkeep.ts";
import { Usage } from "../capacity/usage.ts";
import { assertMayInterrupt } from "../control/interruption.ts";
import { startWithoutActivating } from "../control/operations.ts";
import type { Supervised } from "../process/supervised.ts";
import { PreviewNames } from "../sites/preview-names.ts";
import { describeSupervised, findAddressPort, supervisedView } from "../status/status.ts";
import { listConfiguredProcesses, stopProcesses } from "./lifecycle.ts";
import { processNotFound } from "./plan.ts";
import type { WorktreeProcess } from "./process.ts";

export const processView = supervisedView.extend({
  name: z.string(),
  kind: z.enum(["server", "process"]),
  /** Where programs reach it on 127.0.0.1. */
  port: z.int().nullable(),
  needs: z.array(z.string()),
});

export type ProcessView = z.output<typeof processView>;

export function describeProcess(app: App, one: Supervised): ProcessView {
  const { name, kind } = one;
  return {
    name,
    kind,
    ...describeSupervised(app, one),
    port: findAddressPort(app, one) ?? null,
    needs: one.needs.map((need) => need.name),
  };
}

/** For pages that are drawn often: it reads nothing from the disk. */
export function listFailedProcesses(app: App, repository: string): ProcessView[] {
  const failed = app
    .use(ServerPool)
    .processes.all(repository)
    .filter(({ state }) => state === "failed");
  return failed.map((one) => describeProcess(app, one));
}

async function resolveNamedScope(target: Target, { app, caller }: Call): Promise<Scope> {
  const scope = await resolveScope(app, target, caller);
  await app.use(PreviewNames).sync(scope.repository, scope.worktrees);
  return scope;
}

/** One that has run is found even if the config no longer has it, or cannot be read. */
export async function resolveProcess(
  { name, ...target }: Target & { name: string },
  call: Call,
): Promise<WorktreeProcess> {
  const scope = await resolveNamedScope(target, call);
  const worktree = resolveWorktree(scope, target.worktreePath);
  const isMeant = (one: WorktreeProcess): boolean => one.name === name;
  const known = call.app.use(ServerPool).processes.inWorktree(worktree.id).find(isMeant);
  if (known) return known;
  const config = readRepositoryConfig(assertPresent(worktree).path, scope.worktrees);
  const configured = listConfiguredProcesses(call.app, scope.repository, worktree, config).find(isMeant);
  if (configured) return configured;
  throw processNotFound(name, config);
}

/** A config with a mistake in it must not hide what is running. */
function addConfiguredProcesses(app: App, { repository, worktrees }: Scope, wanted: Scope["worktrees"]): void {
  for (const worktree of wanted.filter(({ missing }) => !missing)) {
    try {
      listConfiguredProcesses(app, repository, worktree, readRepositoryConfig(worktree.path, worktrees));
    } catch (error) {
      if (errorCode(error) !== "invalid_config") throw error;
    }
  }
}

/** Starts processes that no server would wake, and keeps them running until someone stops them. */
export async function startAndKeep(processes: WorktreeProcess[], call: Call): Promise<void> {
  const { app, caller } = call;
  for (const { repository } of processes) app.use(Environments).remember(repository, caller, "otherWork");
  await startWithoutActivating(processes, call);
  for (const one of processes) await app.use(ServerPool).processes.setKept(one, true);
}

export const listProcesses = defineOperation({
  name: "list_processes",
  summary: "Servers and other processes, such as job workers, of one worktree or else of all.",
  input: z.strictObject({
    ...targetFields,
    worktreePath: line(4096).optional(),
    stopped: z.boolean().optional().describe("Stopped ones too."),
    ...pageInput,
  }),
  output: z.object({ processes: z.array(processView), ...pageOutput }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  toolset: "default",
  async handler(input, call) {
    const { app } = call;
    const scope = await resolveNamedScope(input, call);
    const named = input.worktreePath ? resolveWorktree(scope, input.worktreePath) : undefined;
    if (input.stopped) addConfiguredProcesses(app, scope, named ? [named] : scope.worktrees);
    const own = app
      .use(ServerPool)
      .supervised()
      .filter(({ repository, worktreeId }) => repository === scope.repository && (!named || worktreeId === named.id));
    await app.use(Upkeep).checkFolders(own);
    const shown = own.filter(({ state }) => input.stopped || state !== "stopped");
    const { items, ...paging } = paginate(
      shown.sort((a, b) => a.branch.localeCompare(b.branch)),
      input,
    );
    await app.use(Usage).sample(items);
    return { processes: items.map((one) => describeProcess(app, one)), ...paging };
  },
  shorten(result, input) {
    const processes = result.processes.map((one) => ({ ...one, usage: one.usage && { ...one.usage, history: [] } }));
    return shortenPage("processes", { ...result, processes }, input);
  },
});

export const controlProcess = defineOperation({
  name: "control_process",
  summary: "Start, restart or stop a worktree's configured process.",
  input: z.strictObject({
    action: z.enum(["start", "restart", "stop"]),
    name: line(64),
    ...targetFields,
    ...claimTokenField,
  }),
  output: processView,
  permission: "agent",
  accounts: "operator",
  effect: "write",
  toolset: "admin",
  job: true,
  async handler({ action, claimToken, ...target }, call) {
    const { app, caller } = call;
    const one = await resolveProcess(target, call);
    call.about(`${action} ${one.label}`);
    if (action !== "start") assertMayInterrupt(app, [one], { caller, claimToken });
    if (action === "start" || (action === "restart" && !one.isLive)) await startAndKeep([one], call);
    else {
      call.pointOfNoReturn();
      if (action === "stop") await stopProcesses(app, [one], true);
      else await Promise.all([one.stop("stopped"), startWithoutActivating([one], call)]);
    }
    return describeProcess(app, one);
  },
});
