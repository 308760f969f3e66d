// Lines about bases, stacks and submodules, which several commands print.
import type { MovedChild } from "../../../features/worktrees/index.ts";
import { describeKeptCopy } from "../../../presentation/kept-copy-text.ts";
import type { SubmoduleProblem } from "../../../system/git/submodules.ts";
import { paint } from "../../output.ts";

const BY_A_MERGE = " by a merge, since this clone has no record of its earlier pushes";

export function describeNotes(notes: (string | undefined)[]): string[] {
  return [...new Set(notes)].flatMap((note) => (note ? paint("yellow", note) : []));
}

export function describeKeptCopies(copies: string[] = []): string[] {
  return describeNotes(copies.map(describeKeptCopy));
}

export function describeChildren(children: MovedChild[] = []): string[] {
  return children.flatMap(({ branch, base, obstacle, mayBePushed, keptCopies }) =>
    obstacle
      ? [
          paint("yellow", `${branch} is now based on ${base}, but its commits have not moved: ${obstacle.message}`),
          `  ${paint(undefined, obstacle.hint)}`,
        ]
      : [
          `${paint("bold", branch)} moved onto ${paint("bold", base)}${mayBePushed ? BY_A_MERGE : ""}.`,
          ...describeKeptCopies(keptCopies),
        ],
  );
}

export function describeSubmodules(problems: SubmoduleProblem[] = []): string[] {
  const lines = problems.map(({ path, reason }) =>
    paint("yellow", `The submodule ${path} is not up to date: ${reason}`),
  );
  return lines.length > 0 ? [...lines, "Run `git submodule update --init --recursive` there once that is mended."] : [];
}
