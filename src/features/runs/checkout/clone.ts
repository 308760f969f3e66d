import { appendFileSync, cpSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { readSettings } from "../../../system/git/config.ts";
import { copyGitCryptKeys } from "../../../system/git/git-crypt.ts";
import { findRepository } from "../../../system/git/repository.ts";
import { git, NO_PROMPTS, tryGit } from "../../../system/git/run.ts";

/** A checkout may download: LFS objects, submodules, or what a partial clone lacks. */
const CHECKOUT_OPTIONS = { timeoutMs: 30 * 60_000, env: NO_PROMPTS };
const WHOLE_CHECKOUT = ["core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "submodule.recurse"].flatMap(
  (key) => ["-c", `${key}=false`],
);

async function findCheckoutWithCommit(commit: string, checkouts: string[]): Promise<string | undefined> {
  for (const checkout of checkouts) {
    if ((await tryGit(checkout, ["cat-file", "-e", commit])) !== undefined) return findRepository(checkout);
  }
  return undefined;
}

/**
 * Makes `root` a checkout of `commit`. It is a repository of its own that borrows the objects, so nothing that runs
 * there can move the user's refs, and no list of worktrees shows it. Submodules come from `checkouts` where they can.
 */
export async function checkOut(repository: string, commit: string, root: string, checkouts: string[]): Promise<void> {
  await git(
    dirname(root),
    ["clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin", "--", repository, root],
    { ...CHECKOUT_OPTIONS, inAnyFolder: true },
  );
  const gitDir = join(root, ".git");
  // A clone of a shallow repository ignores --shared.
  appendFileSync(join(gitDir, "objects/info/alternates"), `${join(repository, "objects")}\n`);
  const excludes = join(repository, "info/exclude");
  if (existsSync(excludes)) cpSync(excludes, join(gitDir, "info/exclude"), { dereference: true });
  await git(root, ["update-ref", "--no-deref", "HEAD", commit]);
  // Written by the user's repository, which has the filters and can fetch what a partial clone lacks.
  const readTree = [
    `--git-dir=${repository}`,
    `--work-tree=${root}`,
    ...WHOLE_CHECKOUT,
    "read-tree",
    "-u",
    "--reset",
    commit,
  ];
  await git(root, readTree, { ...CHECKOUT_OPTIONS, env: { ...NO_PROMPTS, GIT_INDEX_FILE: join(gitDir, "index") } });
  // Without the filters, such as git-crypt's, each file that one has written would look changed.
  for (const [key, value] of await readSettings(repository, "^filter\\.", "--local"))
    await git(root, ["config", key, value]);
  copyGitCryptKeys(repository, gitDir);
  const remote = await tryGit(repository, ["config", "remote.origin.url"]);
  await git(root, remote ? ["config", "remote.origin.url", remote] : ["remote", "remove", "origin"]);

  if (!existsSync(join(root, ".gitmodules"))) return;
  for (const entry of (await git(root, ["ls-files", "--stage", "-z"])).split("\0")) {
    const [, id, path] = entry.match(/^160000 (\w+) \d\t(.*)$/s) ?? [];
    if (!id || !path) continue;
    const copies = checkouts.map((checkout) => join(checkout, path)).filter((copy) => existsSync(join(copy, ".git")));
    const holder = await findCheckoutWithCommit(id, copies);
    if (holder) await checkOut(holder, id, join(root, path), copies);
    else
      await git(
        root,
        ["--literal-pathspecs", "submodule", "update", "--init", "--recursive", "--", path],
        CHECKOUT_OPTIONS,
      );
  }
}
