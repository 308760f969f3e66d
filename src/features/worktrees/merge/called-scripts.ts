import { posix } from "node:path";
import type { Awaitable } from "../../../core/operations/operation.ts";
import type { CommitDefinition } from "../../runs/index.ts";
import { findNamedScripts, listAllScripts, namesRunner, type ScriptName } from "./reach/package-scripts.ts";
import { findMentionedPrograms, findStartedFiles, isProgram, readWithModules } from "./reach/program-files.ts";
import { hasAssertions, readProgramCalls } from "./reach/programs.ts";
import {
  COMPUTED,
  changesFolder,
  findStartedScripts,
  isTestPath,
  listCommandTexts,
  startsUnknown,
} from "./reach/shell.ts";
import { just } from "./task-runners/just.ts";
import { make } from "./task-runners/make.ts";
import { findFiles, type ScriptFiles, type TaskRunner } from "./task-runners/runner.ts";
import { task } from "./task-runners/task.ts";

/** Something that a command runs, and whose text a commit decides. */
export interface CalledScript {
  /** A program is in another language than the shell's. */
  kind: "package" | "shell" | "task" | "program";
  /** As in "… changes from a to b". */
  subject: string;
  /** Where it runs; "" is the root. */
  dir: string;
  read(definition: CommitDefinition): Awaitable<string>;
}

/** Where commands run, and for whom. */
interface Place {
  dir: string;
  /** A caller has changed the folder, so `dir` may be wrong. */
  hasMoved?: boolean;
  /** They belong to a test, so the files that they start are code under test. */
  isInTest?: boolean;
  /** They may not run at all, so a program that they start is more likely the product than a wrapper. */
  isGuess?: boolean;
}

/** Commands that the gate comes to, as lines of a shell script. */
interface Step extends Place {
  line: string;
  /** It may also start something that `line` does not show. */
  isOpen?: boolean;
  /** Set where a change to its text is a change to the gate. */
  script?: CalledScript;
}

const TASK_RUNNERS = [make, just, task];
const SOURCE_FOLDER = /(^|\/)(src|lib|app)\//;

export function meaningfulLines(text = ""): string[] {
  return text
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"));
}

function findTaskFile(runner: TaskRunner, files: ScriptFiles, folder: string, given?: string): string | undefined {
  const [path] = (given ? [given] : runner.fileNames).flatMap((name) => findFiles(files, folder, name));
  const above = posix.dirname(folder);
  return path ?? (runner.searchesUpwards && above !== folder ? findTaskFile(runner, files, above, given) : undefined);
}

/** The words of a call, with `*` for what is computed. An option's value names no task. */
function listTaskWords(rest: string): string[] {
  const closed = rest.replace(/\$\([^)]*$/, "$X");
  const words = (listCommandTexts(closed)[0] ?? "").split(/[\s'"]+/).filter(Boolean);
  return words.map((word, index) =>
    /^-[Cfdtj]$/.test(words[index - 1] ?? "") ? word : word.replaceAll(COMPUTED, "*"),
  );
}

function findTaskSteps(runner: TaskRunner, files: ScriptFiles, { dir, line, isInTest, isGuess }: Step): Step[] {
  return [...line.matchAll(runner.call)].flatMap(({ 1: rest = "", index }) => {
    const words = listTaskWords(rest);
    const entered = line.slice(0, index).match(/\bcd +([\w./-]+) *(?:&&|;|\n)\s*$/)?.[1] ?? "";
    const folder = posix.join(dir, entered, (runner.folderOption && rest.match(runner.folderOption)?.[1]) ?? "");
    const path = findTaskFile(runner, files, folder, rest.match(runner.fileOption)?.[1]);
    if (!path) return [];
    const runsIn = (runner.searchesUpwards ? posix.dirname(path) : folder).replace(/^\.$/, "");
    const subject = `What \`${[runner.name, ...words].join(" ").replaceAll(COMPUTED, "*")}\` runs in ${path}`;
    const readUsed = (files: ScriptFiles): string => runner.readUsed(files, path, words, runsIn);
    const script: CalledScript = {
      kind: "task",
      subject,
      dir: runsIn,
      read: ({ scriptFiles }) => readUsed(scriptFiles),
    };
    return { dir: runsIn, line: readUsed(files), isInTest, isGuess, script: isInTest ? undefined : script };
  });
}

function toPackageStep(definition: CommitDefinition, { dir, name, isGuess }: ScriptName): Step {
  const read = ({ scripts }: CommitDefinition): string => scripts.get(dir)?.[name] ?? "";
  const subject = `The script ${name} in ${posix.join(dir, "package.json")}`;
  return { dir, isGuess, line: read(definition), script: { kind: "package", subject, dir, read } };
}

function toShellStep(definition: CommitDefinition, path: string, place: Place): Step {
  const read = ({ scriptFiles }: CommitDefinition): string => meaningfulLines(scriptFiles.get(path)).join("\n");
  const script: CalledScript = { kind: "shell", subject: `The script ${path}`, dir: place.dir, read };
  const isTested = place.isInTest || (place.isGuess && isTestPath(path));
  return { ...place, line: read(definition), script: isTested ? undefined : script };
}

function toWrapper(path: string, dir: string): CalledScript {
  // The indentation may be a part of the meaning.
  const read = async ({ files }: CommitDefinition): Promise<string> =>
    (await files.read(path))
      .split(/\r?\n/)
      .filter((line) => !/^\s*(#|\/\/|$)/.test(line))
      .join("\n");
  return { kind: "program", subject: `The script ${path}`, dir, read };
}

/** A tool's settings hold commands as a shell would take them. Turborepo and Nx name scripts in `dependsOn`. */
function readSettingsLine(text: string): string {
  const lists = text.match(/(?<="dependsOn"\s*:\s*\[)[^\]]*/g) ?? [];
  const names = lists.map((list) => `turbo ${list.replace(/[^\w:.-]+/g, " ")}`);
  return [...meaningfulLines(text).filter((line) => lists.length === 0 || namesRunner(line)), ...names].join("\n");
}

async function findProgramSteps({ files }: CommitDefinition, first: string, caller: Place): Promise<Step[]> {
  const text = await files.read(first);
  if (text.includes("\0")) return [];
  if (!isProgram(first, text)) return [{ ...caller, isInTest: true, line: readSettingsLine(text) }];
  const modules = await readWithModules(files, first);
  if (!modules) return [{ ...caller, line: "", isOpen: true }];
  const place = { ...caller, isInTest: caller.isInTest || isTestPath(first) || hasAssertions(text) };
  return [...modules].flatMap(([path, text]): Step | Step[] => {
    const calls = readProgramCalls(text);
    // A tool's settings may be a program too, and then name a command that the tool starts.
    if (!calls) return path === first ? { ...place, line: text.split("\n").filter(namesRunner).join("\n") } : [];
    const isWrapper = !place.isInTest && !place.isGuess && !SOURCE_FOLDER.test(path) && namesRunner(text);
    return {
      ...place,
      line: calls.line,
      isOpen: calls.startsUnknown,
      script: isWrapper ? toWrapper(path, place.dir) : undefined,
    };
  });
}

async function findNextSteps(definition: CommitDefinition, step: Step): Promise<Step[]> {
  const { scripts, scriptFiles, files } = definition;
  const { dir, line, isInTest, isGuess } = step;
  const hasMoved = Boolean(step.hasMoved) || changesFolder(line);
  const place = { dir, hasMoved, isInTest, isGuess };
  // As in `node -e` and `python -c`.
  const inline = /\s-[ecp]\s|--eval|<</.test(line) ? readProgramCalls(line) : undefined;
  const isOpen = step.isOpen || inline?.startsUnknown || startsUnknown(line);
  const named = findNamedScripts(scripts, dir, line, Boolean(step.hasMoved));
  const started = new Set(findStartedFiles(files, dir, line, hasMoved));
  const programs = [...new Set([...started, ...findMentionedPrograms(files, dir, line, hasMoved)])]
    .filter((path) => !scriptFiles.has(path))
    .map((path) => findProgramSteps(definition, path, { ...place, isInTest: isInTest || !started.has(path) }));
  return [
    ...named.map((name) => toPackageStep(definition, { ...name, isGuess: isGuess || name.isGuess })),
    ...findStartedScripts(scriptFiles, dir, line, hasMoved)
      .filter((path) => !TASK_RUNNERS.some(({ fileNames }) => fileNames.includes(posix.basename(path))))
      .map((path) => toShellStep(definition, path, place)),
    ...TASK_RUNNERS.flatMap((runner) => findTaskSteps(runner, scriptFiles, step)),
    ...(await Promise.all(programs)).flat(),
    ...(isOpen ? listAllScripts(scripts).map((name) => toPackageStep(definition, name)) : []),
  ];
}

/**
 * The scripts behind a command: those that it names, their pre and post scripts, and all that those call. Where it
 * cannot be known what something starts, every package script counts.
 */
export async function findCalledScripts(
  definition: CommitDefinition,
  dir: string,
  argv: string[],
): Promise<CalledScript[]> {
  const steps = new Map<string, Step>([["", { dir, line: argv.join(" ") }]]);
  for (const step of steps.values()) {
    for (const next of await findNextSteps(definition, step)) {
      const { script, dir, line, hasMoved, isInTest, isGuess, isOpen } = next;
      steps.set(JSON.stringify([script?.subject, dir, line, !hasMoved, !isInTest, !isGuess, !isOpen]), next);
    }
  }
  return [...new Map([...steps.values()].flatMap(({ script }) => (script ? [[script.subject, script]] : []))).values()];
}
