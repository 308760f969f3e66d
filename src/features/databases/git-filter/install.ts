// A tracked .env is part of a worktree's work. So Git itself writes it with the copy's name, and reads it back with the
// source's: no checkout leads to the source, and no commit has the copy's name.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { App } from "../../../core/app.ts";
import { writeAtomically } from "../../../system/files.ts";
import { literalPattern } from "../../../system/git/exclude.ts";
import { readGitDir } from "../../../system/git/repository.ts";
import { git, runGit, tryGit } from "../../../system/git/run.ts";
import { selfCommand } from "../../../system/runtime.ts";
import { shellWord } from "../../../system/text.ts";
import { RepositoryLocks } from "../../worktrees/index.ts";
import { nameMissingCopy } from "../copies/names.ts";
import { isReadUnasked, READ_UNASKED } from "../env-files/find.ts";
import { isSameDatabase } from "../source/address.ts";
import { findSourceCheckout, readMainSources } from "../source/source.ts";
import {
  type FilterRules,
  listOriginals,
  ownRedirectsFile,
  type Redirect,
  readOwnRedirects,
  readRules,
  rulesFile,
  toRedirect,
} from "./rules.ts";

const FILTER = "wts-env";
/** It applies to each linked worktree, from before its first checkout, and never to the main checkout. */
const INCLUDE_SETTING = "includeIf.gitdir:./worktrees/.path";

export function isFilterInstalled(repository: string): boolean {
  return existsSync(rulesFile(repository));
}

function writeIfChanged(file: string, content: string | Buffer): void {
  if (!existsSync(file) || !readFileSync(file).equals(Buffer.from(content))) writeAtomically(file, content, 0o644);
}

/** Our file takes the place of the user's own, so it begins with that one's lines. */
async function readUsersAttributes(repository: string): Promise<Buffer> {
  const named = await tryGit(repository, ["config", "--type=path", "core.attributesFile"]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/attributes");
  const file = resolve(repository, named || usual);
  return existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
}

/** Git runs this for each commit, so it needs nothing but `sed`, and works on when we are uninstalled. */
function renderCleanScript({ originals }: FilterRules): string {
  const toCommand = ([name, original]: [string, string]): string =>
    `s/${name.replace(/[\\/.*[^$]/g, "\\$&")}/${original.replace(/[\\/&]/g, "\\$&")}/g\n`;
  return Object.entries(originals).map(toCommand).join("");
}

/** Unlike `info/attributes`, this file yields to a filter that the repository names, such as git-crypt's. */
function renderSettings(repository: string, attributes: string, cleanScript: string): string {
  const toCommand = (words: string[]): string => words.map(shellWord).join(" ").replaceAll("%", "%%");
  const self = selfCommand();
  // Uninstalling us must not break Git.
  const uninstalled = `echo wts is gone, so %f names the database of the main checkout >&2; cat`;
  const smudge = `if [ -x ${toCommand([self[0]])} ]; then ${toCommand([...self, "env-filter", repository])} %f; else ${uninstalled}; fi`;
  const clean = `LC_ALL=C PATH="$PATH:/usr/bin:/bin" ${toCommand(["sed", "-f", cleanScript])}`;
  const filter = `[filter "${FILTER}"]\nrequired\nsmudge = ${JSON.stringify(smudge)}\nclean = ${JSON.stringify(clean)}\n`;
  return `[core]\nattributesFile = ${JSON.stringify(attributes)}\n${filter}`;
}

/** Installs the filter, or brings it up to date. It then also covers the files at `paths`, and undoes `given`. */
export async function updateFilter(
  app: App,
  repository: string,
  paths: string[] = [],
  given: Redirect[] = [],
): Promise<void> {
  const [checkout, sources, usersAttributes, included] = await Promise.all([
    findSourceCheckout(repository),
    readMainSources(repository),
    readUsersAttributes(repository),
    tryGit(repository, ["config", "--local", "--get-all", INCLUDE_SETTING]),
  ]);
  // Nothing is awaited from here to the last write, so two updates cannot undo each other.
  const before = readRules(repository);
  const redirects = sources.map((source) => toRedirect(source, nameMissingCopy(app, source.address)));
  const added = paths.filter((path) => !isReadUnasked(path)).map(literalPattern);
  const rules: FilterRules = {
    sourceCheckout: { path: checkout.path, branch: (!checkout.isMain && checkout.branch) || undefined },
    redirects,
    patterns: [...new Set([...(before?.patterns ?? READ_UNASKED), ...added])],
    originals: { ...before?.originals, ...listOriginals([...redirects, ...given]) },
  };
  const inFolder = (name: string): string => join(dirname(rulesFile(repository)), name);
  const attributes = rules.patterns.map((pattern) => `\n${JSON.stringify(pattern)} filter=${FILTER}`).join("");
  // The way back comes first, so that no name is ever written which Git would commit.
  writeIfChanged(inFolder("clean.sed"), renderCleanScript(rules));
  writeIfChanged(rulesFile(repository), JSON.stringify(rules));
  writeIfChanged(inFolder("attributes"), Buffer.concat([usersAttributes, Buffer.from(`${attributes}\n`)]));
  writeIfChanged(inFolder("config"), renderSettings(repository, inFolder("attributes"), inFolder("clean.sed")));
  const settings = `${FILTER}/config`;
  if (included?.split("\n").includes(settings)) return;
  const include = ["config", "--replace-all", "--fixed-value", INCLUDE_SETTING, settings, settings];
  await app.use(RepositoryLocks).repository.run(repository, () => git(repository, include));
}

/** Has Git write that database's name in this worktree from now on. */
export async function filterWorktree(
  app: App,
  repository: string,
  root: string,
  paths: string[],
  redirect: Redirect,
): Promise<void> {
  await updateFilter(app, repository, paths, [redirect]);
  const gitDir = readGitDir(root);
  const others = readOwnRedirects(gitDir).filter(({ address }) => !isSameDatabase(address, redirect.address));
  writeIfChanged(ownRedirectsFile(gitDir), JSON.stringify([...others, redirect]));
}

/** Git has one filter for each file. */
export async function hasOtherFilter(root: string, path: string): Promise<boolean> {
  const attributes = await git(root, ["check-attr", "-z", "--all", "--", path]);
  const filter = /\0filter\0([^\0]*)\0/.exec(attributes)?.[1] ?? FILTER;
  return filter !== FILTER;
}

/** Git takes a file of another size for a changed one, until the index has that size. False if the index was locked. */
export async function refreshFilteredFiles(root: string): Promise<boolean> {
  const listed = await git(root, ["ls-files", "-z", "--modified", "--", `:(attr:filter=${FILTER})`]);
  for (const path of new Set(listed.split("\0").filter(Boolean))) {
    const staged = await tryGit(root, ["rev-parse", "--verify", `:0:${path}`]);
    if (!staged || staged !== (await tryGit(root, ["hash-object", "--", path]))) continue;
    const refresh = ["-c", "core.hooksPath=/dev/null", "-c", "core.fileMode=false", "update-index", "--", path];
    if ((await runGit(root, refresh)).exitCode !== 0) return false;
  }
  return true;
}
