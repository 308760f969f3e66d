import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { failed } from "../../core/errors.ts";
import { isDirectory, readTextFile, realPath } from "../files.ts";
import { askOnce } from "../one-look.ts";
import { isInside } from "../paths.ts";
import { PLAIN_BOOLEANS, readSettings } from "./config.ts";
import { notedMainCheckout, noteMainCheckout } from "./main-checkout.ts";
import { git, runGit, tryGit } from "./run.ts";
import { findEnclosingCheckout, locationStamp, mainEntryStamp, StampedAnswers, worktreeListStamp } from "./stamps.ts";
import { followAlias, linkedGitDirsByPath, readWorktreeId } from "./worktree-id.ts";

export interface Worktree {
  /** Stays the same when it moves. A later worktree at the same path has another. */
  id: string;
  path: string;
  /** Null on a detached HEAD. During a rebase, the branch being rebased. */
  branch: string | null;
  /** Null before the first commit. */
  head: string | null;
  isMain: boolean;
  /** Locked with `git worktree lock`. */
  locked: boolean;
  /** Git lists it, but its folder is gone. */
  missing: boolean;
}

/** Which worktree, and where it is. */
export type WorktreeRef = Pick<Worktree, "id" | "path">;

/** A new worktree is checked out inside a folder named like this, where no list shows it, and then moved. */
export const DRAFT_FOLDER_PREFIX = ".wts-starting-";

/** What Git listed, and the ids that have been read for it, by path. */
interface GitList {
  listed: Omit<Worktree, "id">[];
  ids: Map<string, string>;
}

const locations = new StampedAnswers<string | undefined>(locationStamp);
const worktreeLists = new StampedAnswers<GitList>(worktreeListStamp);
const mainEntries = new StampedAnswers<GitList>(mainEntryStamp);

/** The common dir of the repository that `directory` is in, which identifies that repository. */
export async function findRepository(directory: string): Promise<string | undefined> {
  const real = isDirectory(directory) ? realPath(directory) : undefined;
  return real && locations.get(real, () => askForCommonDir(real));
}

async function noteIfSeparate(commonDir: string, directory: string): Promise<void> {
  const checkout = findEnclosingCheckout(directory);
  if (!checkout || isDirectory(join(checkout, ".git")) || realPath(readGitDir(checkout)) !== commonDir) return;
  // A submodule's settings name its checkout, and a bare repository has none.
  const core = await readSettings(commonDir, "^core\\.(worktree|bare)$", PLAIN_BOOLEANS);
  if (!core.has("core.worktree") && core.get("core.bare") !== "true") noteMainCheckout(commonDir, checkout);
}

async function askForCommonDir(directory: string): Promise<string | undefined> {
  const { exitCode, stdout, stderr } = await runGit(directory, ["rev-parse", "--git-common-dir"], {
    inAnyFolder: true,
  });
  if (exitCode === 0) {
    const commonDir = realPath(resolve(directory, stdout.toString().slice(0, -1)));
    if (commonDir) await noteIfSeparate(commonDir, directory);
    return commonDir;
  }
  if (stderr.includes("not a git repository")) return undefined;
  throw failed(
    "git_failed",
    `Git cannot read ${directory}: ${stderr}`,
    "Run `git status` there and follow its advice.",
  );
}

/** `my-app` for `my-app/.git`, `my-app/.bare` and `my-app.git`. */
export function repositoryName(commonDir: string): string {
  const name = basename(commonDir);
  return name.startsWith(".") ? basename(dirname(commonDir)) : name.replace(/\.git$/, "");
}

export function worktreeLabel(worktree: Pick<Worktree, "branch" | "path">): string {
  return worktree.branch ?? basename(worktree.path);
}

/** The innermost worktree that holds `path`: one may be nested in another. */
export function worktreeContaining(worktrees: Worktree[], path: string): Worktree | undefined {
  return worktrees.filter((worktree) => isInside(worktree.path, path)).sort((a, b) => b.path.length - a.path.length)[0];
}

/** Parses `git worktree list --porcelain -z`. A bare repository's own entry is no worktree. */
export function parseWorktreeList(output: string): Omit<Worktree, "id">[] {
  return output.split("\0\0").flatMap((record, index) => {
    const fields = new Map(
      record.split("\0").map((field) => {
        const space = field.indexOf(" ");
        return space < 0 ? [field, ""] : [field.slice(0, space), field.slice(space + 1)];
      }),
    );
    const path = fields.get("worktree");
    if (!path || fields.has("bare")) return [];
    const head = fields.get("HEAD") ?? "";
    return {
      path,
      branch: fields.get("branch")?.replace(/^refs\/heads\//, "") ?? null,
      head: /^0*$/.test(head) ? null : head,
      isMain: index === 0,
      locked: fields.has("locked"),
      missing: fields.has("prunable"),
    };
  });
}

/** The folder that holds this worktree's own HEAD and index. */
export function readGitDir(worktreePath: string): string {
  const dotGit = join(worktreePath, ".git");
  if (isDirectory(dotGit)) return dotGit;
  return resolve(worktreePath, readTextFile(dotGit)?.replace(/^gitdir: |\r?\n$/g, "") ?? ".git");
}

function branchBeingRebased(worktreePath: string): string | null {
  const gitDir = readGitDir(worktreePath);
  const headName =
    readTextFile(join(gitDir, "rebase-merge/head-name")) ?? readTextFile(join(gitDir, "rebase-apply/head-name"));
  return headName?.match(/^refs\/heads\/(.+)/)?.[1] ?? null;
}

/** In a submodule, and with `--separate-git-dir`, Git lists the common dir where it means the checkout. */
async function findMainCheckout(commonDir: string, listed: string): Promise<string | undefined> {
  const configured = listed === commonDir ? await tryGit(commonDir, ["config", "core.worktree"]) : undefined;
  const noted = notedMainCheckout(commonDir);
  return configured ?? (noted && realPath(readGitDir(noted)) === commonDir ? noted : undefined);
}

/** Every checkout of the repository, whoever made it, the main one first. */
export function listWorktrees(commonDir: string): Promise<Worktree[]> {
  return askOnce(`worktrees of ${commonDir}`, async () => describeListed(commonDir, await readList(commonDir)));
}

/** As `listWorktrees` with only the main checkout, at a cost that does not grow with the others. Empty if it is bare. */
export function listMainCheckout(commonDir: string): Promise<Worktree[]> {
  return askOnce(`main checkout of ${commonDir}`, async () => {
    const { listed, ids } = await mainEntries.get(commonDir, () => readList(commonDir));
    return describeListed(commonDir, { listed: listed.filter(({ isMain }) => isMain), ids });
  });
}

function readList(commonDir: string): Promise<GitList> {
  return worktreeLists.get(commonDir, () => askForList(commonDir));
}

async function askForList(commonDir: string): Promise<GitList> {
  const all = parseWorktreeList(await git(commonDir, ["worktree", "list", "--porcelain", "-z"]));
  return { listed: all.filter(({ path }) => !basename(dirname(path)).startsWith(DRAFT_FOLDER_PREFIX)), ids: new Map() };
}

async function describeListed(commonDir: string, { listed, ids }: GitList): Promise<Worktree[]> {
  const [first] = listed;
  const mainCheckout = first?.isMain ? await findMainCheckout(commonDir, first.path) : undefined;
  let gitDirs: Map<string, string> | undefined;
  const findGitDir = (path: string): string => {
    gitDirs ??= linkedGitDirsByPath(commonDir);
    return gitDirs.get(path) ?? readGitDir(path);
  };
  const readId = (path: string, isMain: boolean, missing: boolean): string => {
    const gitDir = isMain ? commonDir : findGitDir(path);
    const id = readWorktreeId(commonDir, gitDir, { mayWrite: !missing });
    if (!missing) ids.set(path, id);
    return id;
  };
  return listed.map((worktree) => {
    const checkout = worktree.isMain ? mainCheckout : undefined;
    const path = realPath(resolve(commonDir, checkout ?? worktree.path)) ?? worktree.path;
    const missing = worktree.missing || !existsSync(join(path, ".git"));
    const branch = worktree.branch ?? (missing ? null : branchBeingRebased(path));
    const id = followAlias(ids.get(path) ?? readId(path, worktree.isMain, missing));
    return { id, ...worktree, path, missing, branch };
  });
}

/** The branch that HEAD names in a Git folder. It may have no commit yet. */
export async function readCheckedOutBranch(gitDir: string): Promise<string | undefined> {
  const ref = await tryGit(gitDir, ["symbolic-ref", "--quiet", "HEAD"], { env: { GIT_DIR: gitDir } });
  return ref?.replace(/^refs\/heads\//, "");
}
