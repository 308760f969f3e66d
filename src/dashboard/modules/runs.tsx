import { Hono } from "hono";
import type { Child } from "hono/jsx";
import { stream } from "hono/streaming";
import { Play } from "lucide-static";
import { commandRequest } from "../../../views/components/actions.tsx";
import type { Locale } from "../../../views/i18n/locale.ts";
import { runTexts } from "../../../views/i18n/runs.ts";
import { projectLink, worktreeLink, worktreeName } from "../../../views/links.ts";
import { receiptAttention, receiptParts } from "../../../views/pages/runs/board.tsx";
import { runLocation } from "../../../views/pages/runs/parts.tsx";
import { Presets } from "../../../views/pages/runs/presets.tsx";
import { RunPage } from "../../../views/pages/runs/receipt.tsx";
import { TestLimits, TestProfiles } from "../../../views/pages/runs/settings.tsx";
import { RunHistory, WorktreeChoice } from "../../../views/pages/runs/tab.tsx";
import { Timeline } from "../../../views/pages/runs/timeline.tsx";
import { Workers } from "../../../views/pages/workers.tsx";
import type { Command } from "../../../views/parts.ts";
import styles from "../../../views/styles/runs.css" with { type: "text" };
import type { Topic } from "../../core/events/events.ts";
import type { OutputOf } from "../../core/operations/operation.ts";
import { getClusterStatus } from "../../features/cluster/index.ts";
import { listProjects, resolveScope } from "../../features/projects/index.ts";
import * as tests from "../../features/runs/index.ts";
import type { ProjectStatus } from "../../features/servers/index.ts";
import { clip } from "../../system/text.ts";
import { findMatches } from "../log-search.ts";
import type { DashboardModule, Page } from "../module.ts";
import { renderFailure } from "../pages/failure.tsx";
import type { Visit, VisitEnvironment } from "../visit.ts";
import { artifactRoutes } from "./run-artifacts.ts";

const TOPICS: Topic[] = ["runs", "test-profiles", "settings"];
/** Presets come from a worktree's files, and an edit can make a receipt stale. */
const TAB_TOPICS: Topic[] = [...TOPICS, "worktrees", "worktree-files", "cluster"];
const RUNS_A_PAGE = 20;
const SHOWN_LINES = 1_000;
const SHOWN_BYTES = 200 * 1024;
const SHOWN_LINE_LENGTH = 2_000;

const label = (locale: Locale): string => locale.texts(runTexts).tests;

/** All that is queued or running, in any repository, and the last few that have ended. */
async function loadQueue(visit: Visit): Promise<tests.RunSummary[]> {
  return (await visit.call(tests.listTestRuns, { everywhere: true, limit: 3 })).runs;
}

async function activeRuns(visit: Visit): Promise<tests.RunSummary[]> {
  return (await loadQueue(visit)).filter(({ outcome }) => !outcome);
}

/** With `only`, it is that worktree's own tab. */
async function testsTab(visit: Visit, { projectId, activeWorktree }: ProjectStatus, only?: string): Promise<Child> {
  const { locale } = visit;
  const worktrees = (await resolveScope(visit.app, { projectId }, visit.caller)).worktrees.filter(
    ({ missing }) => !missing,
  );
  const wanted = [only ?? visit.query("worktree"), activeWorktree].map((path) =>
    worktrees.find((it) => it.path === path),
  );
  const shown = only ? wanted[0] : (wanted.find(Boolean) ?? worktrees[0]);
  const offset = Number(visit.query("offset") ?? 0);
  const [queue, history, { parallel }, { profiles }, cluster] = await Promise.all([
    loadQueue(visit),
    visit.call(tests.listTestRuns, { projectId, worktreePath: only, offset, limit: RUNS_A_PAGE }),
    visit.call(tests.getTestLimits, {}),
    visit.allows(tests.listTestProfiles) ? visit.call(tests.listTestProfiles, {}) : { profiles: [] },
    visit.call(getClusterStatus, {}),
  ]);
  const presets =
    shown &&
    (await visit.call(tests.listTestPresets, { projectId, worktreePath: shown.path }).then(
      (listed) => (
        <Presets
          {...{ locale, worktrees, presets: listed.presets, worktreePath: shown.path }}
          profiles={profiles.map(({ name }) => name)}
          pools={cluster.pools.map(({ name }) => name)}
          active={queue.filter(({ outcome }) => !outcome)}
        />
      ),
      (error: unknown) => renderFailure(visit, error),
    ));
  const older = { offset: String(history.nextOffset) };
  const olderHref = only
    ? worktreeLink(projectId, only, "runs", older)
    : projectLink(projectId, "tests", { ...older, worktree: shown?.path });
  return (
    <>
      <div id="test-presets" class="group">
        {shown && !only && <WorktreeChoice {...{ locale, projectId, worktrees, shown }} />}
        {presets}
      </div>
      <Timeline locale={locale} runs={queue} parallel={parallel} />
      {cluster.workers.length > 0 && <Workers locale={locale} cluster={cluster} />}
      <RunHistory
        locale={locale}
        runs={history.runs.filter(({ outcome }) => outcome)}
        olderHref={history.nextOffset ? olderHref : undefined}
      />
    </>
  );
}

const runPage: Page = {
  view: "run",
  accounts: "viewer",
  topics: TOPICS,
  async render(visit) {
    const run = await visit.call(tests.getTestRun, { runId: visit.query("run") ?? "-" });
    const log = await visit.call(tests.getTestRunLog, { runId: run.id, lastBytes: SHOWN_BYTES, colour: true });
    const lines = log.lines.slice(-SHOWN_LINES).map((line) => clip(line, SHOWN_LINE_LENGTH));
    const project = (await visit.call(listProjects, {})).projects.find(
      ({ repository }) => repository === run.repository,
    );
    return {
      title: `${run.preset} · ${runLocation(run)}`,
      body: (
        <RunPage locale={visit.locale} {...{ run, lines, project }} matches={await findMatches(visit, run.logFile)} />
      ),
      topics: run.outcome ? [] : ["run-logs"],
    };
  },
};

const routes = new Hono<VisitEnvironment>().get("/run-log", async (c) => {
  const read = (after: number): Promise<OutputOf<typeof tests.getTestRunLog>> =>
    c.var.visit.call(tests.getTestRunLog, { runId: c.req.query("run") ?? "-", after });
  let page = await read(0);
  c.header("content-type", "text/plain; charset=utf-8");
  return stream(c, async (body) => {
    for (; ; page = await read(page.cursor)) {
      await body.write(page.lines.map((line) => `${line}\n`).join(""));
      if (!page.more || body.aborted) return;
    }
  });
});

/** The presets of each project's active worktree. */
async function presetCommands(visit: Visit, { projectId, name, activeWorktree }: ProjectStatus): Promise<Command[]> {
  const t = visit.locale.texts(runTexts);
  const { worktree, branch, presets } = await visit.call(tests.listTestPresets, {
    projectId,
    worktreePath: activeWorktree ?? undefined,
  });
  return presets.map(({ name: preset }) => ({
    label: t.runNamed(preset),
    icon: Play,
    hint: `${name} · ${worktreeName({ branch, path: worktree })}`,
    request: commandRequest<typeof tests.runTest>({
      operation: "run_test",
      input: { worktreePath: worktree, preset },
      next: "/?view=run&run={id}",
    }),
  }));
}

export const runsModule: DashboardModule = {
  styles: [styles],
  routes: routes.route("/", artifactRoutes),
  pages: [runPage],
  projectTabs: [
    {
      tab: "tests",
      accounts: "viewer",
      label,
      topics: TAB_TOPICS,
      render: (visit, project) => testsTab(visit, project),
    },
  ],
  worktreeTabs: [
    {
      tab: "runs",
      accounts: "viewer",
      label,
      topics: TAB_TOPICS,
      render: (visit, project, { path }) => testsTab(visit, project, path),
    },
  ],
  settingsTabs: [
    {
      tab: "tests",
      label,
      topics: [],
      render: async (visit) => (
        <>
          <TestLimits locale={visit.locale} limits={await visit.call(tests.getTestLimits, {})} />
          <TestProfiles locale={visit.locale} profiles={(await visit.call(tests.listTestProfiles, {})).profiles} />
        </>
      ),
    },
  ],
  board: {
    topics: TOPICS,
    async read(visit, { project }) {
      const active = await activeRuns(visit);
      return (worktree) => receiptParts(visit.locale, project.projectId, worktree, active);
    },
  },
  attention: {
    topics: TOPICS,
    async list(visit, listings) {
      const active = await activeRuns(visit);
      return listings.flatMap(({ project, worktrees }) =>
        worktrees.flatMap((worktree) => receiptAttention(visit.locale, project, worktree, active)),
      );
    },
  },
  commands: async (visit, projects) =>
    (await Promise.all(projects.map((project) => presetCommands(visit, project).catch(() => [])))).flat(),
};
