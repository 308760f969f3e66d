import { posix } from "node:path";
import type { Awaitable } from "../../../core/operations/operation.ts";
import { INCLUDE_FILE } from "../../../system/disk/includes.ts";
import type { Environment } from "../../../system/environment.ts";
import { clip, plainLine, shellWord } from "../../../system/text.ts";
import { hideIfSecret } from "../../environment/index.ts";
import { listMounts, listWithNeeds, type RepositoryConfig } from "../../projects/index.ts";
import type { CommitDefinition } from "../../runs/index.ts";
import { type CalledScript, findCalledScripts, meaningfulLines } from "./called-scripts.ts";

/** One thing that the gate depends on: what it is called, and its value as text. Empty text means that it is not there. */
interface GatePart {
  subject: string;
  read(definition: CommitDefinition): Awaitable<string>;
  kind?: CalledScript["kind"];
  /** How that text is shown, if not as it is. */
  show?(value: string): string;
}

/** Finding the scripts behind a command takes time, since files are read for it. */
type GateParts = (GatePart | Promise<GatePart[]>)[];

const SHOWN_LENGTH = 300;
/** These decide what `npm run` executes. The rest of an .npmrc may hold a token, and is not shown. */
const SCRIPT_SETTING = /^["']?(script-shell|ignore-scripts|node-options|enable-pre-post-scripts)\b/;

function commandLine(argv: string[] = []): string {
  return argv.map(shellWord).join(" ");
}

async function scriptParts(definition: CommitDefinition, dir: string, argv: string[]): Promise<GatePart[]> {
  const called = await findCalledScripts(definition, dir, argv);
  const settings = called
    .filter(({ kind }) => kind === "package")
    .flatMap((script) => [".npmrc", posix.join(script.dir, ".npmrc")]);
  return [
    ...called,
    ...settings.map(
      (path): GatePart => ({
        subject: `How ${path} runs scripts`,
        read: ({ settings }) =>
          meaningfulLines(settings.get(path))
            .filter((line) => SCRIPT_SETTING.test(line))
            .join(", "),
      }),
    ),
  ];
}

/** The program that a server or a process runs is the product's code, whatever that starts. */
async function serverScriptParts(definition: CommitDefinition, dir: string, argv: string[]): Promise<GatePart[]> {
  return (await scriptParts(definition, dir, argv)).filter(({ kind }) => kind !== "program");
}

/** Which folder a registered project has is not in the commit, so every dev server that is detected counts. */
function detectedServerParts(definition: CommitDefinition): GateParts {
  return [...definition.devCommands].flatMap(
    ([dir, argv]): GateParts => [
      {
        subject: `The dev command in ${dir || "the root"}`,
        read: ({ devCommands }) => commandLine(devCommands.get(dir)),
      },
      serverScriptParts(definition, dir, argv),
    ],
  );
}

/** A value may be a secret, and these sentences reach agents. */
function variableParts(
  owner: string,
  variables: Environment,
  find: (config: RepositoryConfig) => Environment | undefined,
): GatePart[] {
  return Object.keys(variables).map((variable) => ({
    subject: `The variable ${variable} of ${owner}`,
    read: ({ config }) => find(config)?.[variable] ?? "",
    show: (value) => hideIfSecret(variable, value),
  }));
}

function processParts(definition: CommitDefinition, name: string): GateParts {
  const { command = [], dir = "", env = {} } = definition.config.processes[name] ?? {};
  return [
    { subject: `The command of process ${name}`, read: ({ config }) => commandLine(config.processes[name]?.command) },
    { subject: `The folder of process ${name}`, read: ({ config }) => config.processes[name]?.dir || "." },
    { subject: `What process ${name} needs`, read: ({ config }) => commandLine(config.processes[name]?.needs) },
    {
      subject: `When process ${name} is ready`,
      read: ({ config }) => JSON.stringify(config.processes[name]?.ready) ?? "",
    },
    ...variableParts(`process ${name}`, env, (config) => config.processes[name]?.env),
    serverScriptParts(definition, dir, command),
  ];
}

/** Hides the value in each `NAME: value` and `- NAME=value` that may be a secret. */
function hideSecretsInYaml(text: string): string {
  return text.replace(
    /^([ -]*["']?([\w.-]+)["']?[:=] *)(.*)/gm,
    (_, lead: string, name: string, value: string) => lead + hideIfSecret(name, value),
  );
}

function composeParts(definition: CommitDefinition, name: string): GatePart[] {
  const read = ({ config: { compose, projects } }: CommitDefinition): string => {
    const service = compose?.services.includes(name) ? name : projects[name]?.service;
    return service ? commandLine([...(compose?.command ?? ["compose"]), ...(compose?.files ?? []), service]) : "";
  };
  const files = [...definition.composeFiles.keys()].map(
    (path): GatePart => ({
      subject: path,
      // The indentation is a part of the meaning.
      read: ({ composeFiles }) =>
        (composeFiles.get(path) ?? "")
          .split(/\r?\n/)
          .filter((line) => meaningfulLines(line).length > 0)
          .join("\n"),
      show: hideSecretsInYaml,
    }),
  );
  return [{ subject: `How compose runs ${name}`, read }, ...files];
}

/** Every run migrates a copy of each database, and fails if that does. */
function databaseParts(definition: CommitDefinition): GateParts {
  return Object.entries(definition.config.databases).flatMap(
    ([name, { dir, migrate = [] }]): GateParts => [
      {
        subject: `The source of database ${name}`,
        read({ config }) {
          const { variable, url, file, dir } = config.databases[name] ?? {};
          return [variable, url, file, dir && `in ${dir}`].filter(Boolean).join(" ");
        },
        show: (value) => hideIfSecret("url", value),
      },
      {
        subject: `The migration of database ${name}`,
        read: ({ config }) => commandLine(config.databases[name]?.migrate),
      },
      scriptParts(definition, dir, migrate),
    ],
  );
}

function describeMounts({ projects }: RepositoryConfig, name: string): string {
  const mounts = listMounts(projects[name]?.mount ?? {});
  return mounts.map(({ path, project, strip }) => `${path} to ${project}${strip ? " (stripped)" : ""}`).join(", ");
}

function serverParts(definition: CommitDefinition, needs: string[]): GateParts {
  return listWithNeeds(definition.config, needs).flatMap((name): GateParts => {
    if (Object.hasOwn(definition.config.processes, name)) return processParts(definition, name);
    const { compose, projects } = definition.config;
    if (compose?.services.includes(name)) return composeParts(definition, name);
    const server = definition.servers.get(name);
    if (!server) return detectedServerParts(definition);
    const { dir, argv, env } = server;
    return [
      { subject: `The command of server ${name}`, read: ({ servers }) => commandLine(servers.get(name)?.argv) },
      { subject: `The folder of server ${name}`, read: ({ servers }) => servers.get(name)?.dir || "." },
      { subject: `What server ${name} needs`, read: ({ servers }) => commandLine(servers.get(name)?.needs) },
      { subject: `What server ${name} mounts`, read: ({ config }) => describeMounts(config, name) },
      ...variableParts(`server ${name}`, env, (config) => config.projects[name]?.env),
      ...(projects[name]?.service ? composeParts(definition, name) : [serverScriptParts(definition, dir, argv)]),
    ];
  });
}

function listGatePools({ config: { pools } }: CommitDefinition): string {
  return commandLine(
    Object.keys(pools)
      .filter((name) => pools[name]?.satisfies_gate)
      .sort(),
  );
}

function presetParts(definition: CommitDefinition, name: string): GateParts {
  const preset = definition.presets.get(name);
  if (!preset) return [];
  const setup = definition.setups.get(preset.dir);
  const readSetup = ({ presets, setups }: CommitDefinition): string =>
    setups
      .get(presets.get(name)?.dir ?? "")
      ?.commands.map((argv) => commandLine(argv))
      .join("; ") ?? "";
  return [
    { subject: `The command of preset ${name}`, read: ({ presets }) => commandLine(presets.get(name)?.argv) },
    { subject: `The folder of preset ${name}`, read: ({ presets }) => presets.get(name)?.dir || "." },
    { subject: `What preset ${name} needs`, read: ({ presets }) => commandLine(presets.get(name)?.needs) },
    ...variableParts("[env]", definition.config.env, (config) => config.env),
    ...databaseParts(definition),
    { subject: "The set-up", read: readSetup },
    { subject: "The list of pools that satisfy the gate", read: listGatePools },
    { subject: INCLUDE_FILE, read: ({ settings }) => meaningfulLines(settings.get(INCLUDE_FILE)).join(" ") },
    scriptParts(definition, preset.dir, preset.argv),
    ...(setup?.commands ?? []).map((argv) => scriptParts(definition, setup?.dir ?? "", argv)),
    ...serverParts(definition, preset.needs),
  ];
}

function describeChange(subject: string, before: string, after: string): string {
  // A long value is shown from shortly before its first difference, which a cut must not hide.
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const from = Math.max(before.length, after.length) > SHOWN_LENGTH ? Math.max(same - 40, 0) : 0;
  const show = (text: string): string =>
    text
      ? `\`${from > 0 ? "…" : ""}${clip(
          plainLine(
            text
              .slice(from)
              .toWellFormed()
              .trim()
              .replace(/\s*\n\s*/g, "; "),
          ),
          SHOWN_LENGTH,
        )}\``
      : "nothing";
  return `${plainLine(subject)} changes from ${show(before)} to ${show(after)}.`;
}

/** A sentence for each way in which `merged` alters what these presets mean in `target`. */
export async function describeGateChanges(
  required: string[],
  target: CommitDefinition,
  merged: CommitDefinition,
): Promise<string[]> {
  // A new package brings its own scripts, and takes nothing from the gate.
  const inKnownPackages = <T>(byFolder: Map<string, T>): Map<string, T> =>
    new Map([...byFolder].filter(([dir]) => dir === "" || target.scripts.has(dir)));
  const known = {
    ...merged,
    scripts: inKnownPackages(merged.scripts),
    devCommands: inKnownPackages(merged.devCommands),
  };
  const listParts = async (definition: CommitDefinition, name: string): Promise<GatePart[]> =>
    (await Promise.all(presetParts(definition, name))).flat();
  const changes = new Set<string>();
  for (const name of required) {
    const lists = [target, merged].map(({ config }) => config.worktrees.merge_requires);
    const isDropped = lists[0]?.includes(name) && !lists[1]?.includes(name);
    if (isDropped) changes.add(describeChange("merge_requires", commandLine(lists[0]), commandLine(lists[1])));
    // Code does not become a part of the gate because the branch has it start a script.
    const added = (await listParts(known, name)).filter(({ kind }) => kind !== "program");
    const parts = [...(await listParts(target, name)), ...added];
    // Of a preset that comes or goes, the command says it all.
    const compared = target.presets.has(name) === merged.presets.has(name) ? parts : parts.slice(0, 1);
    for (const { subject, read, show = String } of compared) {
      const [before, after] = await Promise.all([read(target), read(merged)]);
      if (before !== after) changes.add(describeChange(subject, show(before), show(after)));
    }
  }
  return [...changes];
}
