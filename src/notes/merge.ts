// `git merge-file` calls edits of neighbouring lines, and two additions at the end, a conflict. In a short note that is
// nearly every pair of edits, so Git only finds each side's edits, and they are combined here.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { failed } from "../core/errors.ts";
import { runGit } from "../system/git/run.ts";

/** The base's lines from `start` up to `end` become `lines`. */
interface Edit {
  side: "saved" | "draft";
  start: number;
  end: number;
  lines: string[];
}

export interface MergedText {
  /** Where the edits overlap, it has the saved lines and then the draft's. */
  text: string;
  overlaps: boolean;
}

const DIFF = "diff --no-index --no-ext-diff --no-textconv --no-color --text -U0 --inter-hunk-context=0".split(" ");
const HUNK = /(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g;

/** Line endings, and whether the last line has one, are no edit. */
function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

function asFile(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}

/** Git numbers lines from 1, and names an empty range by the line before it. */
function hunkRange(first: string | undefined, count = "1"): [start: number, end: number] {
  const start = Number(first) - (count === "0" ? 0 : 1);
  return [start, start + Number(count)];
}

async function findEdits(base: string[], edited: string[], side: Edit["side"]): Promise<Edit[]> {
  const folder = mkdtempSync(join(tmpdir(), "wts-note-"));
  try {
    writeFileSync(join(folder, "base"), asFile(base));
    writeFileSync(join(folder, "edited"), asFile(edited));
    const { exitCode, stdout, stderr } = await runGit(folder, [...DIFF, "base", "edited"], { inAnyFolder: true });
    if (exitCode !== 0 && stdout.length === 0) {
      throw failed("git_failed", `Git could not compare two versions of the note: ${stderr}`, "Run `wts doctor`.");
    }
    return [...stdout.toString().matchAll(HUNK)].map(([, oldFirst, oldCount, newFirst, newCount]) => {
      const [start, end] = hunkRange(oldFirst, oldCount);
      return { side, start, end, lines: edited.slice(...hunkRange(newFirst, newCount)) };
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

interface Region {
  start: number;
  end: number;
  edits: Edit[];
}

/** Groups the edits that touch the same lines of the base, or that add lines at the same place. */
function groupIntoRegions(edits: Edit[]): Region[] {
  const regions: Region[] = [];
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    const last = regions.at(-1);
    if (last && (edit.start < last.end || edit.end === last.start)) {
      last.edits.push(edit);
      last.end = Math.max(last.end, edit.end);
    } else regions.push({ start: edit.start, end: edit.end, edits: [edit] });
  }
  return regions;
}

function applyEdits(
  base: string[],
  { start, end, edits }: { start: number; end: number; edits: Omit<Edit, "side">[] },
): string[] {
  const edited = edits.flatMap((edit, index) => [
    ...base.slice(edits[index - 1]?.end ?? start, edit.start),
    ...edit.lines,
  ]);
  return [...edited, ...base.slice(edits.at(-1)?.end ?? start, end)];
}

function contains(whole: string[], part: string[]): boolean {
  return `\n${asFile(whole)}`.includes(`\n${asFile(part)}`);
}

function mergeRegion(base: string[], region: Region): { lines: string[]; overlaps: boolean } {
  const { saved: savedEdits, draft: draftEdits } = Object.groupBy(region.edits, ({ side }) => side);
  if (!savedEdits || !draftEdits) return { lines: applyEdits(base, region), overlaps: false };
  const saved = applyEdits(base, { ...region, edits: savedEdits });
  const draft = applyEdits(base, { ...region, edits: draftEdits });
  // The same edit twice, as when a save is repeated, counts once. A deletion never counts as part of another edit.
  const [shorter, longer] = saved.length < draft.length ? [saved, draft] : [draft, saved];
  const isSameEdit = shorter.length > 0 ? contains(longer, shorter) : longer.length === 0;
  if (isSameEdit) return { lines: longer, overlaps: false };
  return { lines: [...saved, ...draft], overlaps: region.end > region.start };
}

/** Combines two texts that were both made from `base`. */
export async function mergeTexts(texts: { base: string; saved: string; draft: string }): Promise<MergedText> {
  const base = splitLines(texts.base);
  const edits = await Promise.all(
    (["saved", "draft"] as const).map((side) => findEdits(base, splitLines(texts[side]), side)),
  );
  const merged = groupIntoRegions(edits.flat()).map((region) => ({ ...region, ...mergeRegion(base, region) }));
  const lines = applyEdits(base, { start: 0, end: base.length, edits: merged });
  const text = texts.draft.endsWith("\n") ? asFile(lines) : lines.join("\n");
  return { text, overlaps: merged.some(({ overlaps }) => overlaps) };
}
