import { delimiter, join, resolve } from "node:path";
import type { App } from "../../../core/app.ts";
import type { Environment } from "../../../system/environment.ts";
import { isInside } from "../../../system/paths.ts";
import { digest } from "../../../system/secrets.ts";
import { collectFolders, type Snapshot } from "../../../system/snapshot/take.ts";
import { type SourceWatch, watchSource } from "../../../system/snapshot/watch.ts";
import type { LentServer, SourceVersion } from "../../servers/index.ts";
import type { RunCheckout } from "../checkout/model.ts";
import { type Finding, MAX_NAMED_FILES, type Surroundings } from "../model.ts";
import { examineConversions } from "./conversions.ts";
import { Findings } from "./findings.ts";
import { examineImports } from "./foreign-code.ts";
import { type Inputs, inputFingerprints, MAX_LINKED_FILES, readInputs } from "./inputs.ts";
import { followLinks } from "./layout.ts";
import { findOutsideFiles, isEnvFile, type OutsideFiles } from "./outside-files.ts";
import { examinePythons, type Invocation, probePythons, redirectPythons } from "./python.ts";
import { examineSearchPaths, pathLikeWords, redirectSearchPath } from "./search-paths.ts";

export interface SurroundingsResult {
  end: Snapshot;
  /** Files that were written during the run, inputs too. */
  changed: string[];
  doubts: Finding[];
  surroundings: Surroundings;
}

/** Watches one run, and finds everything besides its snapshot that could have made it pass. */
export class SurroundingsCheck {
  private readonly findings = new Findings();
  private readonly startedAt = Date.now();
  private readonly nodePath: string[] = [];
  private command = { cwd: "", words: [] as string[] };

  private constructor(
    private readonly app: App,
    private readonly workplace: RunCheckout,
    private readonly watch: SourceWatch,
    private readonly outside: OutsideFiles,
    private readonly inputs: Inputs,
  ) {}

  static async begin(app: App, workplace: RunCheckout): Promise<SurroundingsCheck> {
    const { root, includesFrom } = workplace;
    const watch = await watchSource(root);
    const outside = await findOutsideFiles(root, watch.start, includesFrom);
    return new SurroundingsCheck(app, workplace, watch, outside, await readInputs(app, root, outside));
  }

  get start(): Snapshot {
    return this.watch.start;
  }

  /** Equal for equal source. Other included files are left out, since a server may well write to its database. */
  get contentDigest(): string {
    const source = [...this.inputs].filter(([path]) => isEnvFile(path) || this.start.links.includes(path));
    return digest([this.start.content, inputFingerprints(new Map(source))]);
  }

  /** What a server must have been started on. */
  get sourceVersion(): SourceVersion {
    const inputs = [...this.inputs.values()];
    // A folder's time is all that tells of a deleted file.
    const folders = [".", ...collectFolders(this.start.files)].map((folder) => ({
      changedAt: followLinks(join(this.workplace.root, folder))?.stats.ctimeMs ?? 0,
    }));
    return {
      id: digest([[...this.watch.stamps], inputs.map(({ stamp }) => stamp)]),
      changedAt: [...inputs, ...folders].reduce((last, it) => Math.max(last, it.changedAt), this.start.changedAt),
    };
  }

  /** Returns the command's environment, with all that led to another checkout's code pointed at this one's. */
  async prepareCommand({ argv, cwd, env: asked }: Invocation, script = ""): Promise<Environment> {
    const { layout } = this.workplace;
    let env: Environment = { ...asked, PATH: redirectSearchPath(layout, cwd, asked.PATH ?? "") };
    let pythons = await this.probe({ argv, cwd, env });
    const redirection = redirectPythons(this.app, layout, pythons, env);
    this.command = { cwd, words: pathLikeWords([...argv, script]) };
    this.examine({ argv: this.command.words, cwd, env });
    if (redirection) {
      env = { ...env, ...redirection };
      pythons = await this.probe({ argv, cwd, env });
    }
    this.findings.add(examinePythons(layout, pythons, this.start.files, Boolean(this.workplace.given)));
    return env;
  }

  async examineServers(servers: LentServer[]): Promise<void> {
    const { layout, given } = this.workplace;
    for (const { name, kind, outdated, ...invocation } of servers.flatMap(({ involved }) => involved)) {
      this.findings.local(name, `a ${kind}, with the variables of whoever started it`);
      if (outdated) this.findings.doubt(name, `its ${kind} runs older code, and is reserved by someone else`);
      this.examine(invocation);
      this.findings.add(examinePythons(layout, await this.probe(invocation), this.start.files, Boolean(given)));
    }
  }

  doubt(path: string, reason: string): void {
    this.findings.doubt(path, reason);
  }

  /** Only a pass is examined in depth, because a failure verifies nothing. */
  async finish(hasPassed: boolean): Promise<SurroundingsResult> {
    const { root, given, includesFrom } = this.workplace;
    const { end, changed } = await this.watch.finish();
    const inputs = await readInputs(this.app, root, await findOutsideFiles(root, end, includesFrom));
    const written = [...new Set([...this.inputs.keys(), ...inputs.keys()])].filter(
      (path) => this.inputs.get(path)?.stamp !== inputs.get(path)?.stamp,
    );
    // Tests may well write to an included database or a linked log folder. In a workspace, nobody else writes.
    const mustHoldStill = (path: string): boolean =>
      (this.start.links.includes(path) && !this.leadsToCopy(path)) ||
      (!given && isEnvFile(path) && this.inputs.has(path));
    if (!given) for (const path of written) this.findings.local(path, "written during the run");
    if (hasPassed) await this.examineCheckout();

    const { doubts, locals } = this.findings;
    return {
      end,
      changed: [...changed, ...written.filter(mustHoldStill)],
      doubts: [...doubts.values()],
      surroundings: {
        inputs: given?.inputs ?? inputFingerprints(inputs),
        local: [...locals.values()].slice(0, MAX_NAMED_FILES),
        fromTask: given?.fromTask.slice(0, MAX_NAMED_FILES),
      },
    };
  }

  private leadsToCopy(link: string): boolean {
    const { root, relinking } = this.workplace;
    return relinking !== undefined && isInside(relinking.folder, followLinks(join(root, link))?.path ?? "/");
  }

  private probe(invocation: Invocation): ReturnType<typeof probePythons> {
    const hasPython = this.start.files.some((file) => file.endsWith(".py"));
    return hasPython ? probePythons(this.workplace.root, invocation) : Promise.resolve([]);
  }

  private examine({ argv, cwd, env }: Invocation): void {
    this.findings.add(examineSearchPaths(this.workplace.layout, cwd, argv, env));
    for (const entry of env.NODE_PATH?.split(delimiter) ?? []) this.nodePath.push(resolve(cwd, entry));
  }

  private async examineCheckout(): Promise<void> {
    const { findings, outside, start, nodePath } = this;
    const { root, layout, given } = this.workplace;
    // What a workspace's set-up wrote was made from the snapshot.
    const ignored = given?.ignored ?? outside.ignored;
    for (const path of ignored) findings.local(path, "not in the snapshot");
    for (const path of outside.links) {
      findings.local(path, "a link that leaves this checkout");
      const isUnwatched = start.links.includes(path) && this.inputs.get(path)?.isComplete === false;
      if (isUnwatched) findings.doubt(path, `a link to over ${MAX_LINKED_FILES} files outside this checkout`);
    }
    // Tools look upwards for packages, settings and .env files.
    if (layout.parent) findings.local(layout.parent, "the checkout around this one");
    const sharedWrites = (await this.workplace.findSharedWrites?.()) ?? [];
    for (const { path, reason } of [...start.absent, ...sharedWrites]) findings.doubt(path, reason);

    const leftovers = [...ignored, ...(given ? [] : outside.links.filter((path) => !start.links.includes(path)))];
    const startedAt = given?.at ?? this.startedAt;
    const search = { ...this.command, layout, files: start.files, nodePath, leftovers, startedAt };
    findings.add(await examineImports(search, outside.included));
    if (!given) findings.add(await examineConversions(root, start));
  }
}
