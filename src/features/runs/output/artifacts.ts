import { copyFileSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { glob } from "tinyglobby";
import type { App } from "../../../core/app.ts";
import { realPath } from "../../../system/files.ts";
import { isInside } from "../../../system/paths.ts";
import type { Artifacts } from "../model.ts";

export const MAX_ARTIFACT_FILES = 1_000;
export const MAX_ARTIFACT_BYTES = 100 * 1024 * 1024;

export function artifactsFolder(app: App, runId: string): string {
  return join(app.paths.state, "runs", `${runId}.artifacts`);
}

export function deleteArtifacts(app: App, runId: string): void {
  rmSync(artifactsFolder(app, runId), { recursive: true, force: true });
}

/** Copies the files that a preset names out of a workspace, which is about to be deleted. Links are not followed. */
export async function keepArtifacts(app: App, runId: string, root: string, patterns: string[]): Promise<Artifacts> {
  // A run that starts again has kept some already.
  deleteArtifacts(app, runId);
  const found = await glob(patterns, { cwd: root, dot: true, followSymbolicLinks: false, ignore: [".git/**"] });
  const kept: Artifacts = { files: [], bytes: 0, leftOut: 0 };
  for (const path of found.sort()) {
    const file = join(root, path);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || realPath(file) !== file || !isInside(root, file)) continue;
    if (kept.files.length >= MAX_ARTIFACT_FILES || kept.bytes + stats.size > MAX_ARTIFACT_BYTES) {
      kept.leftOut++;
      continue;
    }
    const copy = join(artifactsFolder(app, runId), path);
    mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    copyFileSync(file, copy);
    kept.files.push(path);
    kept.bytes += stats.size;
  }
  return kept;
}
