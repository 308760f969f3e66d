import { z } from "zod";
import { SHARING_MODES } from "../../system/dependencies/sharing.ts";
import type { Paths } from "../../system/paths.ts";
import { readUserSettings } from "../../system/settings/user-settings.ts";
import { folderTemplate } from "../projects/index.ts";

const EDITOR = 'expected a list of words such as ["code", "--new-window"]';

export const worktreeSettings = z.strictObject({
  editor: z.array(z.string().min(1, EDITOR), EDITOR).min(1, EDITOR).default(["code"]),
  dir: folderTemplate.optional(),
  open: z.boolean().default(false),
  dependencies: z.enum(SHARING_MODES, 'expected "copy" or "store"').default("copy"),
  agents_may_merge: z.boolean().default(false),
});

/** `[worktrees]` in the user's own `config.toml`. No file of a repository can overrule these. */
export function readWorktreeSettings(paths: Paths): z.output<typeof worktreeSettings> {
  return readUserSettings(paths, "worktrees", worktreeSettings);
}
