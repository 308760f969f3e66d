import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { git } from "../../system/git/run.ts";
import { type Edits, firstCommit, LATER_ON_MAIN, TASKS, type Task } from "./shop.ts";

const GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n";

export function applyEdits(folder: string, edits: Edits): void {
  for (const [name, edit] of Object.entries(edits)) {
    const file = join(folder, name);
    mkdirSync(dirname(file), { recursive: true });
    if (typeof edit === "string") writeFileSync(file, edit);
    else
      writeFileSync(
        file,
        edit.reduce((text, pair) => text.replace(...pair), readFileSync(file, "utf8")),
      );
  }
}

async function commitEach(folder: string, commits: Task["commits"]): Promise<void> {
  for (const [subject, edits] of commits) {
    applyEdits(folder, edits);
    await git(folder, ["add", "--all"]);
    await git(folder, ["commit", "--message", subject]);
  }
}

export function worktreeFolder(main: string, branch: string): string {
  return `${main}-${branch}`;
}

/** Makes the shop and a worktree for each task, and returns the main checkout. */
export async function buildRepository(home: string): Promise<string> {
  const main = join(home, "shop");
  writeFileSync(join(home, ".gitconfig"), GIT_CONFIG);
  await git(home, ["init", main], { inAnyFolder: true });
  await commitEach(main, [["Open the shop", firstCommit()]]);
  for (const { branch, commits } of TASKS) {
    await git(main, ["worktree", "add", "-b", branch, worktreeFolder(main, branch)]);
    await commitEach(worktreeFolder(main, branch), commits);
  }
  await commitEach(main, LATER_ON_MAIN);
  return main;
}
