import { z } from "zod";
import { folderTemplate } from "../folder-template.ts";
import { argv } from "./fields.ts";

const commands = z.array(argv, 'expected a list of commands such as [["pnpm", "install"]]').max(50);

export const worktreesSection = z
  .strictObject({
    prefix: z.string().max(40).default("").describe("Goes before the name of each new branch and folder."),
    dir: folderTemplate.optional().describe("Where new worktrees go, from the main checkout: .worktrees/{branch}."),
    setup: commands.optional().describe("Run in a new worktree. The package manager's install if left out."),
    teardown: commands.default([]).describe("Run before a worktree is removed."),
    merge_requires: z.array(z.string()).max(50).default([]).describe("Presets that must pass before a merge."),
  })
  .prefault({});
