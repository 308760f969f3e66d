// Git notes a push only for the branches that it is set to fetch. A clone of a single branch, or a bare one, keeps no
// trace of the others, so only the remote knows whether they are published.
import { errorCode } from "../../core/errors.ts";
import { listSettings } from "./config.ts";
import { findCommit } from "./revisions.ts";
import { git, NO_PROMPTS, tryGit } from "./run.ts";

const ANSWER_MS = 5_000;

export interface Published {
  /** Unset if the commits are known to be there. Else the remote that did not answer, and so may have them. */
  silentRemote?: string;
}

function matches(pattern: string, ref: string): boolean {
  const [start = "", end] = pattern.split("*");
  return end === undefined ? ref === start : ref.startsWith(start) && ref.slice(start.length).endsWith(end);
}

function isRecorded(refspecs: string[], ref: string): boolean {
  const brings = (refspec: string): boolean => matches(refspec.match(/^\+?(.+):refs\/remotes\//)?.[1] ?? "", ref);
  return refspecs.some(brings) && !refspecs.some((one) => one.startsWith("^") && matches(one.slice(1), ref));
}

/** Where a push of this branch would go unrecorded: a remote's name, or its addresses for pushing if it has such. */
async function listDestinations(cwd: string, branch: string): Promise<{ remote: string; address: string }[]> {
  const settings = await listSettings(cwd, "^(remote\\.|branch\\..*\\.remote$)");
  const read = (name: string): string[] => settings.flatMap(({ key, value }) => (key === name ? value : []));
  const named = settings.flatMap(({ key }) => key.match(/^remote\.(.+)\.url$/)?.[1] ?? []);
  // `git push -u URL` leaves that address as the branch's remote.
  const remotes = new Set([...named, ...read(`branch.${branch}.remote`).filter((remote) => remote !== ".")]);
  return [...remotes]
    .filter((remote) => !isRecorded(read(`remote.${remote}.fetch`), `refs/heads/${branch}`))
    .flatMap((remote) => {
      const addresses = read(`remote.${remote}.pushurl`);
      const label = named.includes(remote) ? remote : "its remote";
      return (addresses.length > 0 ? addresses : [remote]).map((address) => ({ remote: label, address }));
    });
}

/** A remote's commits by branch, or nothing if it does not answer. */
async function readTips(cwd: string, address: string): Promise<Map<string, string> | undefined> {
  const options = { env: NO_PROMPTS, timeoutMs: ANSWER_MS };
  const rows = await tryGit(cwd, ["ls-remote", "--heads", "--", address], options).catch((error: unknown) => {
    if (errorCode(error) !== "git_timeout") throw error;
  });
  if (typeof rows !== "string") return undefined;
  return new Map(
    [...rows.matchAll(/^(\w+)\trefs\/heads\/(.*)$/gm)].map(([, commit = "", name = ""]) => [name, commit]),
  );
}

/**
 * Whether a remote has any of these commits of a branch, given as to `git rev-list`, though nothing here says so. In an
 * ordinary clone it asks nobody. What a remote's branch named `ignored` has does not count.
 */
export async function findUnrecordedPush(
  cwd: string,
  branch: string,
  revisions: string[],
  ignored?: string | null,
): Promise<Published | undefined> {
  const count = (known: string[]): Promise<string> =>
    git(cwd, ["rev-list", "--count", "--ignore-missing", "--stdin"], {
      input: `${[...revisions, ...known.map((commit) => `^${commit}`)].join("\n")}\n`,
    });
  for (const { remote, address } of await listDestinations(cwd, branch)) {
    const tips = await readTips(cwd, address);
    if (!tips) return { silentRemote: remote };
    tips.delete(ignored ?? "");
    // Somebody has added to the branch there, perhaps on top of these commits.
    const own = tips.get(branch);
    if (own && !(await findCommit(cwd, own))) return {};
    if ((await count([...tips.values()])) !== (await count([]))) return {};
  }
  return undefined;
}
