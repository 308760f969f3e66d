import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { readCheckedOutBranch, readGitDir } from "../../../system/git/repository.ts";
import { readAssignmentsAround } from "../env-files/rewrite.ts";
import { isSameDatabase } from "../source/address.ts";
import { copyAttributesTo } from "./last-resort.ts";
import { applyRedirect, type FilterRules, type Redirect, readOwnRedirects, readRules } from "./rules.ts";

async function chooseRedirects({ sourceCheckout, redirects }: FilterRules, root: string): Promise<Redirect[]> {
  const gitDir = readGitDir(root);
  const { path, branch } = sourceCheckout;
  if (path === root || (branch && branch === (await readCheckedOutBranch(gitDir)))) return [];
  const own = readOwnRedirects(gitDir);
  return [...own, ...redirects.filter(({ address }) => !own.some((it) => isSameDatabase(it.address, address)))];
}

/** The mode of the executable that Git starts, at a worktree's root, for each .env file that it is about to write. */
export async function runSmudge([repository = "", path = ""]: string[]): Promise<void> {
  const committed = (await buffer(process.stdin)).toString("latin1");
  let content = committed;
  const rules = readRules(repository);
  if (rules) {
    // The worktree's other files may not be written yet.
    const around = readAssignmentsAround(join(rules.sourceCheckout.path, path));
    for (const redirect of await chooseRedirects(rules, process.cwd()))
      content = applyRedirect(content, around, redirect, rules.originals);
  }
  if (content !== committed) copyAttributesTo(process.cwd(), repository);
  process.stdout.write(Buffer.from(content, "latin1"));
}
