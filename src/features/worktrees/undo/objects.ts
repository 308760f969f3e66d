import { existsSync, readFileSync } from "node:fs";
import { copyFile, mkdir, readdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { git, runGit, tryGit } from "../../../system/git.ts";
import { findDefaultBranch } from "../../../system/repository.ts";
import { PATIENT } from "../refs.ts";
import type { Removal } from "../tables.ts";
import { type Item, onDisk } from "./inventory.ts";

const MAX_STATE_FILE_BYTES = 4 * 1024 * 1024;

/** It holds only a commit of the default branch, on which the saved objects build. Saved work is never in a ref. */
function baseRef(id: string): string {
  return `refs/worktree-switcher/bases/${id}`;
}

/** The objects that a reflog, or an unfinished rebase, merge or bisect, still names. */
function idsNamedIn(gitDir: string, items: Item[]): string[] {
  return items
    .filter(({ kind, bytes }) => kind === "file" && bytes <= MAX_STATE_FILE_BYTES)
    .filter(({ path }) => !/^(modules\/|index$|sharedindex\.|FETCH_HEAD$)/.test(path))
    .flatMap(
      ({ path }) => readFileSync(onDisk(gitDir, path), "latin1").match(/\b[0-9a-f]{40}([0-9a-f]{24})?\b/g) ?? [],
    );
}

/** Packs into `folder` the commits and staged content that `git gc` could prune once the worktree is gone. */
export async function packObjects(removal: Removal, tips: string[], gitItems: Item[], folder: string): Promise<void> {
  const { id, repository, gitDir } = removal;
  const main = await findDefaultBranch(repository);
  const base = main && tips[0] && (await tryGit(repository, ["merge-base", main.head, tips[0]]));
  if (base) await git(repository, ["update-ref", baseRef(id), base]);

  const revisions = new Set([
    ...tips,
    ...idsNamedIn(gitDir, gitItems),
    ...(base ? [`^${base}`, `^${base}^{tree}`] : []),
  ]);
  const walk = ["--objects", "--no-object-names", "--missing=allow-promisor", "--ignore-missing", "--single-worktree"];
  const ids = await git(repository, [`--git-dir=${gitDir}`, "rev-list", ...walk, "--indexed-objects", "--stdin"], {
    ...PATIENT,
    input: [...revisions].map((revision) => `${revision}\n`).join(""),
  });
  await mkdir(join(folder, "pack"), { recursive: true });
  if (!ids) return;
  // Git drafts a pack in its object folder and renames it, which would fail across file systems.
  await mkdir(join(folder, "info"), { recursive: true });
  await writeFile(join(folder, "info/alternates"), `${join(repository, "objects")}\n`);
  const options = { ...PATIENT, input: `${ids}\n`, env: { GIT_OBJECT_DIRECTORY: folder } };
  await git(repository, ["pack-objects", "--quiet", join(folder, "pack/pack")], options);
}

export async function unpackObjects(repository: string, folder: string): Promise<void> {
  const names = await readdir(join(folder, "pack"));
  const packs = join(repository, "objects/pack");
  await mkdir(packs, { recursive: true });
  // Git takes a pack into use when it sees its index.
  for (const name of [".pack", ".idx"].flatMap((end) => names.filter((name) => name.endsWith(end)))) {
    if (existsSync(join(packs, name))) continue;
    const draft = join(packs, `tmp_${crypto.randomUUID()}`);
    await copyFile(join(folder, "pack", name), draft);
    await rename(draft, join(packs, name));
  }
}

export async function releaseBase({ id, repository }: Removal): Promise<void> {
  if (existsSync(repository)) await runGit(repository, ["update-ref", "-d", baseRef(id)]);
}
