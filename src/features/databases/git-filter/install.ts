// A tracked .env is part of a worktree's work. So Git itself writes it with the copy's name, and reads it back with the
// source's: no checkout leads to the source, and no commit has the copy's name.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import type { App } from "../../../core/app.ts";
import { literalPattern } from "../../../system/git/exclude.ts";
import { readGitDir } from "../../../system/git/repository.ts";
import { git, runGit, tryGit } from "../../../system/git/run.ts";
import { selfCommand } from "../../../system/runtime.ts";
import { digest } from "../../../system/secrets.ts";
import { shellWord } from "../../../system/text.ts";
import { RepositoryLocks } from "../../worktrees/index.ts";
import { nameMissingCopy } from "../copies/names.ts";
import { isReadUnasked, READ_UNASKED } from "../env-files/find.ts";
import { isSameDatabase } from "../source/address.ts";
import { findSourceCheckout, readMainSources } from "../source/source.ts";
import { ATTRIBUTES_IN_WORKTREE } from "./last-resort.ts";
import {
  type FilterRules,
  listOriginals,
  ownRedirectsFile,
  type Redirect,
  readOwnRedirects,
  readRules,
  rulesFile,
  toRedirect,
  writeIfChanged,
} from "./rules.ts";

const FILTER = "wts-env";
/** It applies to each linked worktree, from before its first checkout, and never to the main checkout. */
const INCLUDE_SETTING = "includeIf.gitdir:./worktrees/.path";

export function isFilterInstalled(repository: string): boolean {
  return existsSync(rulesFile(repository));
}

/** Our file takes the place of the user's own, so it has that one's lines. Git skips a BOM only at the very start. */
async function readUsersAttributes(repository: string): Promise<Buffer> {
  const named = await tryGit(repository, ["config", "--type=path", "core.attributesFile"]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/attributes");
  const file = resolve(repository, named || usual);
  const bytes = existsSync(file) ? readFileSync(file, "latin1") : "";
  return Buffer.from(bytes.replace(/^\xef\xbb\xbf/, ""), "latin1");
}

/** Git runs this for each commit, so it needs nothing but `sed`, and works on when we are uninstalled. */
function renderCleanScript({ originals }: FilterRules): string {
  const toCommand = ([name, original]: [string, string]): string =>
    `s/${name.replace(/[\\/.*[^$]/g, "\\$&")}/${original.replace(/[\\/&]/g, "\\$&")}/g\n`;
  return Object.entries(originals).map(toCommand).join("");
}

/** The last line that matches wins, so a filter that the user's own lines name is kept. */
function renderAttributes(patterns: string[], users: Buffer): Buffer {
  const ours = patterns.map((pattern) => `${JSON.stringify(pattern)} filter=${FILTER}\n`).join("");
  return Buffer.concat([Buffer.from(ours), users]);
}

function renderCommands(): string {
  const toCommand = (words: string[]): string => words.map(shellWord).join(" ").replaceAll("%", "%%");
  const self = selfCommand();
  const repository = '"$(git rev-parse --path-format=absolute --git-common-dir)"';
  // Uninstalling us must not break Git, also where the runtime that we ran under stays.
  const isInstalled = self.filter((word) => isAbsolute(word)).map((file) => `[ -e ${toCommand([file])} ]`);
  const uninstalled = `echo wts is gone, so %f names the database of the main checkout >&2; cat`;
  const smudge = `if ${isInstalled.join(" && ")}; then ${toCommand(self)} env-filter ${repository} %f; else ${uninstalled}; fi`;
  const clean = `LC_ALL=C PATH="$PATH:/usr/bin:/bin" sed -f ${repository}/${FILTER}/clean.sed`;
  return `[filter "${FILTER}"]\nrequired\nsmudge = ${JSON.stringify(smudge)}\nclean = ${JSON.stringify(clean)}\n`;
}

/** Unlike `info/attributes`, this file yields to a filter that the repository names, such as git-crypt's. */
function renderAttributesSetting(file: string): string {
  return `[core]\nattributesFile = ${JSON.stringify(file)}\n`;
}

/**
 * The last setting wins, and Git skips an include that is missing. So it reads the repository's attributes while that
 * has not moved, else those of `spare`, which lies outside, else the worktree's own, which `git clean` can delete.
 */
function renderSettings(repository: string, spare: string): string {
  const whileUnmoved = JSON.stringify(`gitdir:${repository.replace(/[\\*?[]/g, "\\$&")}/`);
  const includes = `[include]\npath = ${JSON.stringify(spare)}\n[includeIf ${whileUnmoved}]\npath = unmoved\n`;
  return renderCommands() + renderAttributesSetting(ATTRIBUTES_IN_WORKTREE) + includes;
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
  const attributes = renderAttributes(rules.patterns, usersAttributes);
  const spare = join(app.paths.data, "git-attributes", digest(attributes.toString("latin1")));
  // The way back comes first, so that no name is ever written which Git would commit.
  writeIfChanged(inFolder("clean.sed"), renderCleanScript(rules));
  writeIfChanged(rulesFile(repository), JSON.stringify(rules));
  for (const file of [inFolder("attributes"), spare]) writeIfChanged(file, attributes);
  writeIfChanged(inFolder("unmoved"), renderAttributesSetting(inFolder("attributes")));
  writeIfChanged(`${spare}.config`, renderAttributesSetting(spare));
  writeIfChanged(inFolder("config"), renderSettings(repository, `${spare}.config`));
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

/** Git has one filter for each file. Only a trial tells, since it reports `!filter`, which rules ours out, as no attribute. */
export async function hasOtherFilter(root: string, path: string): Promise<boolean> {
  const attributes = renderAttributes(["*"], await readUsersAttributes(root));
  const folder = mkdtempSync(join(tmpdir(), "wts-attributes-"));
  try {
    const trial = join(folder, "attributes");
    writeFileSync(trial, attributes);
    const found = await git(root, ["-c", `core.attributesFile=${trial}`, "check-attr", "-z", "filter", "--", path]);
    return found.split("\0")[2] !== FILTER;
  } finally {
    rmSync(folder, { recursive: true });
  }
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
