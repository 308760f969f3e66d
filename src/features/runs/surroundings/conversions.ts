import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { PLAIN_BOOLEANS, readSettings } from "../../../system/git/config.ts";
import { git, runGit } from "../../../system/git/run.ts";
import type { Snapshot } from "../../../system/snapshot/take.ts";
import { Findings } from "./findings.ts";

const MAX_COMPARED_FILES = 50;
const LINE_ENDING_ATTRIBUTES = ["text", "eol", "crlf"];
const REWRITING_ATTRIBUTES = ["filter", "ident", "working-tree-encoding"];

/** The files whose line endings may not be those that a checkout would write. */
async function findOddLineEndings(root: string, writesCrlf: boolean): Promise<string[]> {
  const listing = await git(root, ["ls-files", "-z", "--eol", "--cached", "--others", "--exclude-standard"]);
  return listing.split("\0").flatMap((row) => {
    const [, stored, onDisk = "", attributes = "", path = ""] =
      row.match(/^i\/(\S*) +w\/(\S*) +attr\/(.*?)\t(.+)$/s) ?? [];
    const wantsCrlf = attributes.includes("eol=crlf") || (writesCrlf && !attributes.includes("eol=lf"));
    const expected = wantsCrlf || stored === "crlf" ? "crlf" : "lf";
    return ["lf", "crlf", "mixed"].includes(onDisk) && onDisk !== expected && !attributes.includes("-text") ? path : [];
  });
}

/** Finds files that Git changes on their way into a commit, so that the run saw other bytes than a clone would get. */
export async function examineConversions(root: string, { tree, files, links }: Snapshot): Promise<Findings> {
  const [settings, attributeRows] = await Promise.all([
    readSettings(root, "^core\\.(autocrlf|filemode)$", PLAIN_BOOLEANS),
    git(root, ["check-attr", "-z", "--stdin", "--all"], { input: files.map((file) => `${file}\0`).join("") }),
  ]);
  const { "core.autocrlf": autocrlf = "false", "core.filemode": fileMode } = Object.fromEntries(settings);
  const findings = new Findings();
  if (fileMode === "false") findings.local(".", "Git ignores executable bits here");

  const suspects = new Set<string>();
  let convertsLineEndings = autocrlf !== "false";
  for (const [, path = "", name = "", value = ""] of attributeRows.matchAll(/([^\0]+)\0([^\0]+)\0([^\0]*)\0/g)) {
    if (value === "unset") continue;
    convertsLineEndings ||= LINE_ENDING_ATTRIBUTES.includes(name);
    // Git LFS gives back exactly what it was given.
    if (REWRITING_ATTRIBUTES.includes(name) && value !== "lfs") suspects.add(path);
  }
  if (convertsLineEndings) for (const path of await findOddLineEndings(root, autocrlf === "true")) suspects.add(path);
  for (const link of links) suspects.delete(link);

  for (const [index, path] of [...suspects].entries()) {
    if (index >= MAX_COMPARED_FILES) {
      findings.local(path, "Git converts it");
      continue;
    }
    const [checkedOut, onDisk] = await Promise.all([
      runGit(root, ["cat-file", "--filters", `${tree}:${path}`]).catch(() => undefined),
      readFile(join(root, path)).catch(() => undefined),
    ]);
    if (checkedOut?.exitCode !== 0 || !onDisk) findings.local(path, "Git converts it");
    else if (!checkedOut.stdout.equals(onDisk))
      findings.doubt(path, "a clone gets other line endings or filtered text");
  }
  return findings;
}
