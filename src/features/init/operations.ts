import { lstatSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { type AppError, conflict, errorCode, invalid } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { findRepository, repositoryName, type Worktree } from "../../system/git/repository.ts";
import { digest } from "../../system/secrets.ts";
import {
  assertMayExecute,
  assertPresent,
  CONFIG_FILE,
  Projects,
  projectField,
  resolveScope,
  resolveWorktree,
  type Scope,
} from "../projects/index.ts";
import { discoverProjects } from "../servers/index.ts";
import { finding } from "./proposal.ts";

const initReport = z.object({
  path: z.string().describe("The config file."),
  found: z.array(finding),
  notes: z.array(z.string()).describe("What is left for the user to do or to know."),
  files: z.array(z.object({ name: z.string(), text: z.string() })).describe("For the checkout's root."),
  needed: z.boolean().describe("False if the repository runs just the same with no config."),
  version: z.string().describe("Changes when the files would."),
});

type InitReport = z.output<typeof initReport>;

interface Place {
  scope: Scope;
  checkout: Worktree;
  main?: Worktree;
  /** The config that applies there already. */
  existing?: string;
}

async function findPlace({ app, caller }: Call, projectId: string | undefined): Promise<Place> {
  if (!projectId && !(await findRepository(caller.directory ?? ""))) {
    throw invalid(
      "not_a_repository",
      `${caller.directory ?? "The caller"} is not in a Git repository.`,
      "Run it in your project's folder.",
    );
  }
  const scope = await resolveScope(app, { projectId }, caller);
  const checkout = assertPresent(scope.here ?? resolveWorktree(scope, scope.worktrees[0]?.path));
  const main = scope.worktrees.find(({ isMain, missing }) => isMain && !missing);
  const existing = [checkout, main ?? checkout]
    .map(({ path }) => join(path, CONFIG_FILE))
    .find((file) => lstatSync(file, { throwIfNoEntry: false }));
  return { scope, checkout, main, existing };
}

async function survey({ app }: Call, { scope, checkout, main = checkout }: Place): Promise<InitReport> {
  // A pull request's files must not decide what is made of the main checkout's .env.
  await assertMayExecute(app, checkout.path);
  const [{ SurveyedCheckout }, { surveyCheckout }] = await Promise.all([
    import("./survey/checkout.ts"),
    import("./survey/survey.ts"),
  ]);
  const surveyed = await SurveyedCheckout.open(
    scope.repository,
    checkout.path,
    main.path,
    repositoryName(scope.repository),
  );
  const { drafts, offers } = await discoverProjects({ ...scope, directory: checkout.path }, checkout);
  const report = await surveyCheckout(surveyed, {
    detectedDirs: [...drafts, ...offers].map(({ dir }) => dir),
    takenPorts: app
      .use(Projects)
      .list()
      .map(({ port }) => port),
  });
  return { path: join(checkout.path, CONFIG_FILE), ...report, version: digest(report.files) };
}

function configExists(file: string): AppError {
  return conflict(
    "config_exists",
    `${file} is there already, and was left as it is.`,
    "To see what would be written in its place, run `wts init --dry-run`.",
  );
}

/** All of the files or none, and never over one that is there. */
async function writeNew(root: string, files: InitReport["files"]): Promise<void> {
  const written: string[] = [];
  for (const { name, text } of files) {
    const file = join(root, name);
    try {
      await writeFile(file, text, { flag: "wx" });
      written.push(file);
    } catch (error) {
      const isTaken = errorCode(error) === "EEXIST";
      for (const ours of isTaken ? written : [...written, file]) await rm(ours, { force: true });
      throw isTaken ? configExists(file) : error;
    }
  }
}

export const planInit = defineOperation({
  name: "plan_init",
  summary: "Read the repository and say what config `init` would write. Nothing is written or run.",
  input: z.strictObject(projectField),
  output: initReport.extend({ existing: z.string().nullable().describe("The config that applies already.") }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  async handler({ projectId }, call) {
    const place = await findPlace(call, projectId);
    return { ...(await survey(call, place)), existing: place.existing ?? null };
  },
});

/** A board asks at every refresh, and a survey reads many files. */
class RecentOffers {
  readonly byCheckout: LRUCache<string, boolean> = new LRUCache({ max: 100, ttl: 5 * 60_000 });
}

export const getInitOffer = defineOperation({
  name: "get_init_offer",
  summary: "Say whether a repository has no config and would gain from one. The answer may be five minutes old.",
  input: z.strictObject(projectField),
  output: z.object({ needed: z.boolean(), isNew: z.boolean().describe("It has neither a config nor a project.") }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  async handler({ projectId }, call) {
    const place = await findPlace(call, projectId);
    if (place.existing) return { needed: false, isNew: false };
    const isNew = call.app.use(Projects).list(place.scope.repository).length === 0;
    const recent = call.app.use(RecentOffers).byCheckout;
    const { path } = place.checkout;
    // An offer must stop nothing else. `init` itself says what it cannot read.
    const look = (): Promise<boolean> =>
      survey(call, place).then(
        ({ needed }) => needed,
        () => false,
      );
    if (isNew || !recent.has(path)) recent.set(path, await look());
    return { needed: recent.get(path) ?? false, isNew };
  },
});

export const initRepository = defineOperation({
  name: "init",
  summary: "Read the repository and write its config. One that is there is never replaced.",
  input: z.strictObject({
    ...projectField,
    expectedVersion: line(100)
      .optional()
      .describe("plan_init's version. If the files would now differ, nothing is written."),
  }),
  output: initReport,
  permission: "agent",
  accounts: "operator",
  effect: "write",
  async handler({ projectId, expectedVersion }, call) {
    const place = await findPlace(call, projectId);
    call.about(place.checkout.path);
    if (place.existing) throw configExists(place.existing);
    const report = await survey(call, place);
    if (expectedVersion && expectedVersion !== report.version) {
      throw conflict(
        "proposal_changed",
        "The repository has changed since you saw its config.",
        "Nothing was written. Look at it again.",
      );
    }
    await writeNew(place.checkout.path, report.files);
    for (const { id } of call.app.use(Projects).list(place.scope.repository))
      call.app.events.publish({ topic: "projects", subject: id });
    return report;
  },
});
