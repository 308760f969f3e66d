import { homedir } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import type { Paths } from "../../system/paths.ts";
import { readUserSettings } from "../../system/settings/user-settings.ts";

const FOLDERS = 'expected a list of folders such as ["~/.ivy2"]';

const folder = z
  .string(FOLDERS)
  .regex(/^~?\//, "expected a path that starts with / or ~/")
  .transform((path) => resolve(path.replace(/^~/, () => homedir())));

const testSettings = z.strictObject({
  /** The folders that the user lets runs write to. */
  shared_folders: z.array(folder, FOLDERS).default([]),
  overlay: z.enum(["tools", "all", "off"]).default("tools"),
});

export type TestSettings = z.output<typeof testSettings>;

/** `[tests]` in the user's own `config.toml`. No file of a repository can set these. */
export function readTestSettings(paths: Paths): TestSettings {
  return readUserSettings(paths, "tests", testSettings);
}
