import type { Locale } from "./locale.ts";
import { Phrasebook, type Phrases } from "./phrases/phrase.ts";

/** The messages in which a path is itself the matter, and the values that hold it. */
export const ABOUT_A_PATH: Phrases = {
  "{1} is already in use.": "{1}",
  "{1} is not a folder.": "{1}",
  "{1} does not exist.": "{1}",
  "{1} could be any of: {2}.": "{2}",
  "{1} and {2} do not point to each other.": "{1}",
  "{1} is not a folder under {2}.": "{1} {2}",
  "{1} is checked out in {2}, which cannot be found.": "{2}",
  "{1} cannot be removed, because you may not write to {2}.": "{2}",
  "You may not change the files in {1}, so {2} stays as it was.": "{1}",
  "The folder of worktree {1} is gone: {2}.": "{2}",
  "The folder of {1} is gone: {2}.": "{2}",
  "The repository {1} is gone.": "{1}",
  "No project is registered for {1}.": "{1}",
  "Git has not finished checking out {1}, so files are missing there.": "{1}",
  "Give a path: {1}.": "{1}",
};

const aboutAPath = new Phrasebook(ABOUT_A_PATH);

/**
 * Puts each worktree's name in place of its path. A command and its indented output keep theirs, and so does a file inside.
 * A space may be part of a longer path, so it ends one only where `listValues` knows the sentence and says so.
 */
export function nameWorktrees({ worktreeNames }: Locale, text: string, listValues: (text: string) => string[]): string {
  const mentioned = text.includes("/") ? [...worktreeNames.keys()].filter((path) => text.includes(path)) : [];
  if (mentioned.length === 0) return text;
  const values = listValues(text);
  const longer = values.flatMap((value) =>
    mentioned.flatMap((path) => (value.includes(`${path} `) ? value.slice(value.indexOf(`${path} `)) : [])),
  );
  const toPattern = (path: string): string =>
    `${RegExp.escape(path)}(?=[.,:;)]${values.includes(path) ? "*" : "+"}\\s|[.,:;)]*(?:\\n|$))`;
  // The longest comes first, since one path may begin with another.
  const anyPath = [...mentioned, ...longer].sort((a, b) => b.length - a.length).map(toPattern);
  const whole = `(?<=^|[ (])(?:${anyPath.join("|")})`;
  const matter = aboutAPath.divide(text).flatMap(({ translation }) => translation?.match(new RegExp(whole, "g")) ?? []);
  return text.replace(new RegExp(`\`[^\`]*\`|\\n[ \\t].*|${whole}`, "g"), (found) =>
    matter.includes(found) ? found : (worktreeNames.get(found) ?? found),
  );
}
