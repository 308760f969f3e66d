import type { Html } from "../../../views/components/basics.tsx";
import { ReviewPanel } from "../../../views/pages/steering/review.tsx";
import { Diff, type ShownChanges, type ShownFile } from "../../../views/pages/worktrees/diff.tsx";
import type { OutputOf } from "../../core/operations/operation.ts";
import type { Target } from "../../features/projects/index.ts";
import type { ProjectStatus } from "../../features/servers/index.ts";
import { getReview } from "../../features/steering/index.ts";
import { type ChangedFile, reviewWorktree, type WorktreeRow } from "../../features/worktrees/index.ts";
import type { Visit } from "../visit.ts";

type LastReview = NonNullable<OutputOf<typeof getReview>["last"]>;

/** The page is fetched again every few seconds, so it holds only so much. A chosen file gets more room. */
const PATCH_LIMITS = { files: 100, lines: 1_500, linesOfOneFile: 5_000 };

/** One for each file, in the order of the list. Git prints two for a file that became a link. */
function splitPatches(diff: string): string[] {
  const parts = diff.split(/\n(?=diff --git )/);
  return [...Map.groupBy(parts, (part) => part.split("\n", 1)[0]).values()].map((same) => same.join("\n"));
}

export async function fitPatches(
  files: ChangedFile[],
  diff: string,
  isChosen: boolean,
  maxLines: number = PATCH_LIMITS.lines,
): Promise<ShownFile[]> {
  const { default: parseDiff } = await import("parse-diff");
  const patches = splitPatches(diff);
  let room = isChosen ? PATCH_LIMITS.linesOfOneFile : maxLines;
  return files.slice(0, PATCH_LIMITS.files).map((file, index) => {
    const lines = patches[index]?.split("\n") ?? [];
    if (!diff || (!isChosen && lines.length > room)) return { file, linesLeftOut: 0 };
    const kept = lines.slice(0, room);
    room -= kept.length;
    const chunks = parseDiff(kept.join("\n")).flatMap((parsed) => parsed.chunks);
    return { file, chunks, linesLeftOut: lines.length - kept.length };
  });
}

interface DiffContent {
  review: ShownChanges;
  shown: ShownFile[];
  chosen?: string;
}

async function readWholeDiff(visit: Visit, target: Target): Promise<DiffContent> {
  const asked = visit.query("file");
  const review = await visit.call(reviewWorktree, { ...target, patch: !asked });
  // A link may name a file that this worktree no longer changes.
  const chosen = review.files.find(({ path }) => path === asked)?.path;
  const { files, diff, omitted } = asked ? await visit.call(reviewWorktree, { ...target, file: chosen }) : review;
  return { review: { ...review, omitted }, shown: await fitPatches(files, diff, chosen !== undefined), chosen };
}

async function fitChangesSince({ files, diff, snapshot }: LastReview, asked: string | undefined): Promise<DiffContent> {
  const chosen = files.find(({ path }) => path === asked);
  const sum = (count: "additions" | "deletions"): number => files.reduce((total, file) => total + file[count], 0);
  const counts = { fileCount: files.length, additions: sum("additions"), deletions: sum("deletions") };
  return {
    review: { ...counts, files, snapshot, omitted: [], base: null, dirty: false },
    shown: await fitPatches(chosen ? [chosen] : files, diff, chosen !== undefined),
    chosen: chosen?.path,
  };
}

export async function renderDiff(visit: Visit, { projectId }: ProjectStatus, worktree: WorktreeRow): Promise<Html> {
  const { locale } = visit;
  const target = { projectId, worktreePath: worktree.path };
  const [file, wantsSince] = [visit.query("file"), visit.query("since") === "review"];
  const { unsent, last } = await visit.call(getReview, { ...target, patch: wantsSince, file });
  const since = wantsSince ? last : undefined;
  const content = await (since ? fitChangesSince(since, file) : readWholeDiff(visit, target));
  const isSinceReview = since !== undefined;
  return (
    <>
      <ReviewPanel {...{ locale, ...target, unsent, last, isSinceReview }} snapshot={content.review.snapshot} />
      <Diff {...{ locale, projectId, worktree, ...content, isSinceReview }} comments={unsent} />
    </>
  );
}
