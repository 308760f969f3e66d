// Git takes an attributes file by its whole path, or from the top of a worktree. Only the second kind is still found
// once the repository has moved and our data is gone, as on another machine.
import { lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeIfChanged } from "./rules.ts";

export const ATTRIBUTES_IN_WORKTREE = ".wts-env/attributes";

/** Call it before a file there gets a name that Git must not commit. */
export function copyAttributesTo(root: string, repository: string): void {
  const file = join(root, ATTRIBUTES_IN_WORKTREE);
  const [folder, ignoreFile] = [dirname(file), join(dirname(file), ".gitignore")];
  // A commit may have put a link there, to anywhere.
  if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) return;
  mkdirSync(folder, { recursive: true });
  if (!lstatSync(ignoreFile, { throwIfNoEntry: false })) writeFileSync(ignoreFile, "*\n");
  writeIfChanged(file, readFileSync(join(repository, "wts-env/attributes")));
}
