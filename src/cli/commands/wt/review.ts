import type { Command } from "commander";
import type { OutputOf } from "../../../core/operations/operation.ts";
import type * as worktrees from "../../../features/worktrees/index.ts";
import { describeRequestedTerms } from "../../../presentation/merge-request-text.ts";
import { plainText, shellWord, wtsCommand } from "../../../system/text.ts";
import { call } from "../../call.ts";
import { command, type ProjectOption, withProject } from "../../command.ts";
import { paint, show } from "../../output.ts";
import { describeNotes } from "./base-notes.ts";

type Review = OutputOf<typeof worktrees.reviewWorktree>;

interface ReviewOptions extends ProjectOption {
  base?: string;
  file?: string;
  stat?: boolean;
}

export function pluralize(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function paintCounts({ additions, deletions }: Pick<Review, "additions" | "deletions">): string {
  return `${paint("green", `+${additions}`)} ${paint("red", `-${deletions}`)}`;
}

function describeFile(file: worktrees.ChangedFile): string {
  const name = paint(undefined, file.from ? `${file.from} → ${file.path}` : file.path);
  const mode = file.mode ? `  ${paint("yellow", [file.mode.from ?? [], file.mode.to].flat().join(" → "))}` : "";
  return `  ${paint("dim", file.status.padEnd(8))}  ${name}  ${file.binary ? paint("dim", "binary") : paintCounts(file)}${mode}`;
}

/** A file's own escape sequences must not pass for our colours, and its tabs must stay. */
function paintDiffLine(line: string): string {
  const style = line.startsWith("diff ")
    ? "bold"
    : ({ "+": "green", "-": "red", "@": "cyan" } as const)[line[0] as "+"];
  return plainText(line).replace(/[^\t]+/g, (part) => paint(style, part));
}

function describeRequest({ request, base, branch, path }: Review): string[] {
  if (!request) return [];
  const { requestedBy, into, commitsNotShown } = request;
  const asked = paint("cyan", `${requestedBy} asks to merge it ${describeRequestedTerms(request)}.`);
  if (commitsNotShown === 0) return [asked];
  const whole = wtsCommand("wt review", [branch ?? path], { base: into });
  const more = `Not shown: ${pluralize(commitsNotShown, "commit")} that it has of ${base}, and that ${into} lacks.`;
  return [asked, paint("yellow", `${more} See \`${whole}\`.`)];
}

function describeReview(review: Review): string {
  const { branch, path, base, dirty, fileCount, commits, files, omitted, diff } = review;
  const name = paint("bold", branch ?? path);
  const since = base ? ` since ${paint(undefined, base)}` : "";
  const totals = `${pluralize(fileCount, "file")}, ${paintCounts(review)}${dirty ? ", uncommitted work included" : ""}`;
  const verb = review.untrusted ? "trust" : "merge";
  const nextCommand = `wts wt ${verb} ${shellWord(branch ?? path)} --snapshot ${review.snapshot.slice(0, 12)}`;
  return [
    [fileCount > 0 ? `${name}${since}: ${totals}` : `${name} has changed nothing${since}.`],
    describeNotes([review.baseNote]),
    commits.map(({ id, subject }) => `  ${paint("yellow", id.slice(0, 7))} ${paint(undefined, subject)}`),
    files.map(describeFile),
    omitted.map(({ path, reason }) => paint("yellow", `Not shown: ${path} (${reason})`)),
    diff ? diff.trimEnd().split("\n").map(paintDiffLine) : [],
    describeRequest(review),
    fileCount > 0 && branch !== base ? [paint("dim", `To ${verb} this and nothing newer: ${nextCommand}`)] : [],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

export function describeCollision({ message, files, hint }: worktrees.MigrationCollision, prefix = ""): string[] {
  return [paint("yellow", prefix + message), ...files.map((file) => `  ${paint("red", file)}`), `  ${hint}`];
}

function describeConflict({ a, b, files, migrations = [] }: worktrees.ForecastConflict): string {
  const unmergeable = files.filter((file) => !migrations.some((collision) => collision.files.includes(file)));
  return [
    `${paint("bold", a)} conflicts with ${paint("bold", b)}`,
    ...unmergeable.map((file) => `  ${paint("red", file)}`),
    ...migrations.flatMap((collision) => describeCollision(collision)).map((line) => `  ${line}`),
  ].join("\n");
}

export function addReviewCommands(wt: Command): void {
  withProject(
    command(wt, "review [name]", "Show a task's whole change, uncommitted work included", "wt review add-login --stat"),
  )
    .option("--base <ref>", "compare with this (default: the task's base)")
    .option("--file <path>", "only this file or folder, from the worktree's root")
    .option("--stat", "only the commits and the list of files")
    .action(async (worktreePath: string | undefined, { project, base, file, stat }: ReviewOptions) => {
      const input = { projectId: project, worktreePath, base, file, patch: !stat };
      const review = await call<typeof worktrees.reviewWorktree>("review_worktree", input);
      await show(review, () => describeReview(review));
    });

  withProject(
    command(wt, "conflicts [name]", "Name the files that will conflict, before anything is committed", "wt conflicts"),
  ).action(async (worktreePath: string | undefined, { project }: ProjectOption) => {
    const { conflicts } = await call<typeof worktrees.checkConflicts>("check_conflicts", {
      projectId: project,
      worktreePath,
    });
    await show(conflicts, () => conflicts.map(describeConflict).join("\n") || "No conflicts are in sight.");
  });
}
