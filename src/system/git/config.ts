import { tryGit } from "./run.ts";

/** Git's settings whose keys match, in its order. A key may repeat, and one with no value is left out. */
export async function listSettings(cwd: string, keyPattern: string): Promise<{ key: string; value: string }[]> {
  const rows = (await tryGit(cwd, ["config", "-z", "--get-regexp", keyPattern])) ?? "";
  return [...rows.matchAll(/([^\0\n]+)\n([^\0]*)\0/g)].map(([, key = "", value = ""]) => ({ key, value }));
}
