// Each worktree has clones of its own of the submodules. They are made from those that are already on this disk.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { toAppError } from "../../core/errors.ts";
import { clip } from "../text.ts";
import { PLAIN_BOOLEANS, readSettings } from "./config.ts";
import { SILENCE_MS, withoutProgress } from "./fetch.ts";
import { readGitDir } from "./repository.ts";
import { findCommit } from "./revisions.ts";
import { type GitOptions, git, NO_PROMPTS, runGit, tryGit } from "./run.ts";

/** Marks a commit that came from another clone on this disk, and so is not lost with this one. */
export const COPIED_REF = "refs/worktree-switcher/copied";

export interface SubmoduleProblem {
  path: string;
  reason: string;
}

export interface SubmoduleUpdate {
  /** The repository's other checkouts, whose submodules are copied from. */
  others: string[];
  /** The commit that the checkout was at before. Unset for a new one, which gets all its submodules. */
  from?: string;
  /** For a change to the config that all worktrees share, which Git does not queue by itself. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
  /** Takes a submodule that has files, and so may be in use, to another commit that it has. */
  move(folder: string, from: string, to: string): Promise<void>;
  options?: GitOptions;
}

interface Submodule {
  name: string;
  path: string;
  commit: string;
}

const LOCAL_URL_VARIABLE = "WTS_SUBMODULE_COPY";
const ORIGIN_VARIABLE = "WTS_SUBMODULE_ORIGIN";
const UPDATE_VARIABLE = "WTS_SUBMODULE_UPDATE";
const ALLOW_LOCAL = ["-c", "protocol.file.allow=always"];
const SUBMODULE = ["--literal-pathspecs", "submodule"];
const LOCAL_TIMEOUT_MS = 15 * 60_000;

/** Those that the index has, less the ones that the settings turn off. */
async function listWanted(checkout: string): Promise<Submodule[]> {
  if (!existsSync(join(checkout, ".gitmodules"))) return [];
  const [declared, own, index] = await Promise.all([
    readSettings(checkout, "^submodule\\.", "--file", ".gitmodules"),
    readSettings(checkout, "^submodule\\..*\\.(update|active)$", PLAIN_BOOLEANS),
    git(checkout, ["ls-files", "-z", "--stage"]),
  ]);
  const settings = new Map([...declared, ...own]);
  const commits = new Map([...index.matchAll(/(?<=^|\0)160000 (\w+) 0\t([^\0]+)/g)].map(([, id, path]) => [path, id]));
  return [...declared].flatMap(([key, path]) => {
    const [name, commit] = [key.match(/^submodule\.(.+)\.path$/)?.[1], commits.get(path)];
    const isOff =
      settings.get(`submodule.${name}.update`) === "none" || settings.get(`submodule.${name}.active`) === "false";
    return name && commit && !isOff ? { name, path, commit } : [];
  });
}

function isCheckedOut(folder: string): boolean {
  return existsSync(join(folder, ".git"));
}

/** The Git folder of a copy that has the commit, else of any: it saves most of the download. */
async function findLocalCopy(
  copies: string[],
  commit: string,
): Promise<{ gitDir: string; isEnough: boolean } | undefined> {
  for (const copy of copies) if (await findCommit(copy, commit)) return { gitDir: readGitDir(copy), isEnough: true };
  return copies[0] ? { gitDir: readGitDir(copies[0]), isEnough: false } : undefined;
}

/** Makes a clone of a local copy look like one of the real remote: its address, its branches and none of the copy's own. */
async function cloneLocally(
  checkout: string,
  { name, path }: Submodule,
  gitDir: string,
  options: GitOptions,
): Promise<void> {
  const folder = join(checkout, path);
  const url = await git(checkout, ["config", `submodule.${name}.url`]);
  const fromCopy = [...ALLOW_LOCAL, `--config-env=submodule.${name}.url=${LOCAL_URL_VARIABLE}`];
  const clone = [...fromCopy, ...SUBMODULE, "update", "--checkout", "--no-fetch", "--no-recommend-shallow", "--", path];
  const { stderr } = await runGit(checkout, clone, {
    ...options,
    env: { ...options.env, [LOCAL_URL_VARIABLE]: gitDir },
  });
  // It also fails where only the commit is missing, which the caller then fetches.
  if (!isCheckedOut(folder)) throw new Error(withoutProgress(stderr));
  await git(folder, ["config", "remote.origin.url", url]);
  await git(folder, ["update-ref", "--no-deref", "HEAD", "HEAD"]);
  const copied = await git(folder, ["for-each-ref", "--format=delete %(refname)", "refs/heads", "refs/remotes"]);
  await git(folder, ["update-ref", "--no-deref", "--stdin"], { input: copied && `${copied}\n` });
  await git(
    folder,
    [
      ...ALLOW_LOCAL,
      "fetch",
      "--quiet",
      "--no-recurse-submodules",
      "--update-shallow",
      "--",
      gitDir,
      "+refs/remotes/*:refs/remotes/*",
    ],
    options,
  );
}

/** For a branch with no upstream, Git resolves a relative address against `origin`. The first remote stands in if there is none. */
async function register(checkout: string, path: string): Promise<void> {
  const urls = await readSettings(checkout, "^remote\\..*\\.url$");
  const [standIn] = urls.has("remote.origin.url") ? [] : urls.values();
  const asOrigin = standIn ? [`--config-env=remote.origin.url=${ORIGIN_VARIABLE}`] : [];
  await git(checkout, [...asOrigin, ...SUBMODULE, "init", "--", path], { env: { [ORIGIN_VARIABLE]: standIn ?? "" } });
}

async function checkOutSubmodule(
  checkout: string,
  submodule: Submodule,
  current: string | undefined,
  copies: string[],
  update: SubmoduleUpdate,
): Promise<void> {
  const { path, commit } = submodule;
  const folder = join(checkout, path);
  const options = { ...update.options, timeoutMs: LOCAL_TIMEOUT_MS, env: { ...update.options?.env, ...NO_PROMPTS } };
  const copy = await findLocalCopy(copies, commit);
  // `git submodule deinit` keeps the clone, which may have branches of its own.
  const isNew = !isCheckedOut(folder) && !existsSync(join(readGitDir(checkout), "modules", submodule.name));
  await update.inTurn(() => register(checkout, path));
  if (isNew && copy) await cloneLocally(checkout, submodule, copy.gitDir, options);
  if (copy?.isEnough && isCheckedOut(folder)) {
    const fetch = [
      "fetch",
      "--quiet",
      "--no-tags",
      "--no-recurse-submodules",
      "--update-shallow",
      "--",
      copy.gitDir,
      commit,
    ];
    if (!(await findCommit(folder, commit))) await git(folder, [...ALLOW_LOCAL, ...fetch], options);
    if (isNew) await git(folder, ["update-ref", COPIED_REF, commit]);
  }
  const isHere = isCheckedOut(folder) && (await findCommit(folder, commit));
  // A clone that has never been checked out has no files, even if its HEAD is right.
  const force = isCheckedOut(folder) && !existsSync(join(readGitDir(folder), "index")) ? ["--force"] : [];
  // With a command of ours in place of its checkout, Git only fetches.
  const onlyFetch = [`--config-env=submodule.${submodule.name}.update=${UPDATE_VARIABLE}`, ...SUBMODULE, "update"];
  const command = current ? onlyFetch : [...SUBMODULE, "update", "--checkout", ...force];
  const args = [...command, isHere ? "--no-fetch" : "--progress", "--", path];
  const env = { ...options.env, [UPDATE_VARIABLE]: "!true" };
  const limit = isHere ? {} : { timeoutMs: undefined, silenceMs: SILENCE_MS };
  const { exitCode, stderr } = await runGit(checkout, args, { ...options, ...limit, env });
  if (exitCode !== 0) throw new Error(withoutProgress(stderr));
  if (current) await update.move(folder, current, commit);
}

/** Checks out the recorded commit of each submodule, at any depth. One that fails does not stop the others. */
export async function updateSubmodules(checkout: string, update: SubmoduleUpdate): Promise<SubmoduleProblem[]> {
  const problems: SubmoduleProblem[] = [];
  for (const submodule of await listWanted(checkout)) {
    const { path, commit } = submodule;
    const folder = join(checkout, path);
    const before =
      update.from && (await tryGit(checkout, ["rev-parse", "--verify", "--quiet", `${update.from}:${path}`]));
    const hasFiles = isCheckedOut(folder) && existsSync(join(readGitDir(folder), "index"));
    const current = hasFiles ? await findCommit(folder, "HEAD") : undefined;
    // Someone has chosen to do without it, or to have another commit there.
    if (before === commit || (before ? current !== before : current && current !== commit)) continue;
    const copies = update.others.map((other) => join(other, path)).filter(isCheckedOut);
    try {
      if (current !== commit) await checkOutSubmodule(checkout, submodule, current, copies, update);
      const inner = await updateSubmodules(folder, { ...update, others: copies, from: before });
      problems.push(...inner.map((problem) => ({ ...problem, path: `${path}/${problem.path}` })));
    } catch (error) {
      update.options?.signal?.throwIfAborted();
      problems.push({ path, reason: clip(toAppError(error).message, 500) });
    }
  }
  return problems;
}

/** The checked-out submodules at any depth, as paths from the worktree's root. */
export async function listSubmodules(worktree: string): Promise<string[]> {
  const rows = (await git(worktree, ["ls-files", "-z", "--stage"])).split("\0");
  const paths = new Set(rows.flatMap((row) => row.match(/^160000 \w+ \d\t(.+)/s)?.[1] ?? []));
  const found: string[] = [];
  for (const path of [...paths].filter((path) => isCheckedOut(join(worktree, path))))
    found.push(path, ...(await listSubmodules(join(worktree, path))).map((inner) => `${path}/${inner}`));
  return found;
}
