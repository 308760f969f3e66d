import type { App } from "../../core/app.ts";
import { invalid, notFound } from "../../core/errors.ts";
import type { Environment } from "../../system/environment.ts";
import { listWorktrees } from "../../system/git/repository.ts";
import type { Overlay } from "../../system/processes/spawn.ts";
import { hideSecrets } from "../../system/secrets.ts";
import {
  assertMayExecute,
  CONFIG_FILE,
  findPlaceholders,
  type Placeholder,
  replacePlaceholders,
} from "../projects/index.ts";
import { findSecrets } from "./secrets.ts";
import { type EnvironmentContext, type EnvironmentRequest, placeholderKinds, variableProviders } from "./slots.ts";
import { lastingSqlName, toSqlName } from "./sql-names.ts";
import { RunWorkspaces } from "./workspaces.ts";

/** The variables that we add in one checkout, and the values of its placeholders. */
export class WorktreeEnvironment {
  readonly variables: Environment = {};
  /** Texts that must not be logged or shown to an agent. */
  readonly secrets: string[] = [];
  private readonly values = new Map<string, string | undefined>();
  private readonly context: EnvironmentContext;

  private constructor(context: Omit<EnvironmentContext, "markSecret">) {
    this.context = { ...context, markSecret: (secret) => void this.secrets.push(secret) };
  }

  /** Throws for a worktree whose code is not trusted. It may take long, as when a database is first copied. */
  static async open(app: App, request: EnvironmentRequest): Promise<WorktreeEnvironment> {
    const { repository, checkout } = request;
    const owner = app.use(RunWorkspaces).findRun(checkout.path);
    const worktree = owner ? undefined : (await listWorktrees(repository)).find(({ id }) => id === checkout.id);
    if (!owner && !worktree)
      throw notFound("worktree_missing", `${checkout.path} is no longer a worktree.`, "See `wts wt list`.");
    if (worktree) await assertMayExecute(app, worktree.path);
    const environment = new WorktreeEnvironment({
      ...request,
      app,
      run: owner ?? request.run,
      isWorkspace: owner !== undefined,
      isMain: worktree?.isMain ?? false,
      sqlName: worktree ? await lastingSqlName(app, worktree) : toSqlName("run", checkout.id),
    });
    await environment.collectVariables();
    return environment;
  }

  /** Whatever gets these variables is started in it. */
  get overlay(): Overlay | undefined {
    return this.context.keepsUsersFolders ? undefined : this.context.run?.overlay;
  }

  /** What names nothing stays as it is, since a command may hold a script with braces of its own. */
  async fillCommand(argv: string[]): Promise<string[]> {
    const values = new Map<string, string | undefined>();
    for (const placeholder of findPlaceholders(argv)) {
      const value = await this.lookUp(placeholder);
      const provider = this.context.app.contributions(placeholderKinds).find(({ kind }) => kind === placeholder.kind);
      values.set(placeholder.text, value && (provider?.forCommandLine?.(value) ?? value));
    }
    return argv.map((word) => replacePlaceholders(word, values));
  }

  /** `table` is where the config has them, as in `projects.web.env`. One that uses `{port}` is set only where there is one. */
  async fillVariables(variables: Environment, table: string): Promise<Environment> {
    const filled: [string, string][] = [];
    for (const [variable, value] of Object.entries(variables)) {
      const placeholders = findPlaceholders([value]);
      await this.assertKnown(placeholders, `${table}.${variable}`);
      const lacksPort = this.context.port === undefined && placeholders.some(({ text }) => text === "{port}");
      if (!lacksPort) filled.push([variable, replacePlaceholders(value, this.values)]);
    }
    this.secrets.push(...filled.flatMap(([variable, value]) => findSecrets(variable, value)));
    return Object.fromEntries(filled);
  }

  /** Refuses a placeholder of a known kind that names nothing. `key` says where the config has it. */
  async assertKnown(placeholders: Placeholder[], key: string): Promise<void> {
    const kinds = this.context.app.contributions(placeholderKinds).map(({ kind }) => kind);
    for (const placeholder of placeholders) {
      const { text, kind, name } = placeholder;
      if ((await this.lookUp(placeholder)) !== undefined || name === undefined || !kinds.includes(kind)) continue;
      const message = `${CONFIG_FILE}: ${key} uses ${text}, but there is no ${name} that has one.`;
      throw invalid("invalid_config", message, "Correct the name; docs/environment.md lists the placeholders.");
    }
  }

  hideSecrets(text: string): string {
    return hideSecrets(text, this.secrets);
  }

  private async collectVariables(): Promise<void> {
    const { context, variables } = this;
    const ofRun = context.purpose === "preset" ? context.run?.presetVariables : context.run?.variables;
    if (!context.keepsUsersFolders) Object.assign(variables, ofRun);
    variables.WTS_WORKTREE_SQL = context.sqlName;
    for (const provide of context.app.contributions(variableProviders))
      Object.assign(variables, await provide(context));
    Object.assign(variables, await this.fillVariables(context.config.env, "env"));
  }

  private async lookUp(placeholder: Placeholder): Promise<string | undefined> {
    if (!this.values.has(placeholder.text)) this.values.set(placeholder.text, await this.resolve(placeholder));
    return this.values.get(placeholder.text);
  }

  private async resolve({ kind, name }: Placeholder): Promise<string | undefined> {
    const { app, checkout, port, sqlName } = this.context;
    if (name !== undefined) {
      const provider = app.contributions(placeholderKinds).find((provider) => provider.kind === kind);
      return provider?.resolve(name, this.context);
    }
    const plain = new Map([
      ["worktree", this.variables.WTS_WORKTREE],
      ["worktree_sql", sqlName],
      ["root", checkout.path],
      ["port", port?.toString()],
    ]);
    return plain.get(kind);
  }
}
