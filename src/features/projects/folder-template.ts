import { z } from "zod";

const PLACEHOLDERS = /\{(branch|repo)\}/g;
const EXPECTED = 'expected a path such as ".worktrees/{branch}", whose only placeholders are {branch} and {repo}';

/** `[worktrees] dir`, in a repository's config or the user's own. */
export const folderTemplate: z.ZodString = z
  .string(EXPECTED)
  .max(1_000)
  .refine((text) => text.trim() !== "" && !/[{}\p{Cc}]/u.test(text.replace(PLACEHOLDERS, "")), EXPECTED);

export function fillFolderTemplate(template: string, values: { branch: string; repo: string }): string {
  return template.replace(PLACEHOLDERS, (_, name: keyof typeof values) => values[name]);
}
