import { tryGit } from "./run.ts";

export interface Setting {
  /** Its first and last parts are in lower case. */
  key: string;
  value: string;
}

/**
 * Git's settings whose keys match, in its order. A key may repeat, and the last one wins. One that is written with no
 * value means `true`. `options` go to `git config`, such as `--local`.
 */
export async function listSettings(cwd: string, keyPattern: string, ...options: string[]): Promise<Setting[]> {
  const rows = (await tryGit(cwd, ["config", "-z", ...options, "--get-regexp", keyPattern])) ?? "";
  return [...rows.matchAll(/([^\0\n]+)(?:\n([^\0]*))?\0/g)].map(([, key = "", value = "true"]) => ({ key, value }));
}

/** As `listSettings`, with the value that wins for each key. */
export async function readSettings(
  cwd: string,
  keyPattern: string,
  ...options: string[]
): Promise<Map<string, string>> {
  return new Map((await listSettings(cwd, keyPattern, ...options)).map(({ key, value }) => [key, value]));
}

/** Has Git spell each of `no`, `off`, `0` and the like as `false`, and their opposites as `true`. */
export const PLAIN_BOOLEANS = "--type=bool-or-str";
