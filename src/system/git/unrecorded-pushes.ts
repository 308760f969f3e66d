// Git notes a push only for the branches that it is set to fetch. A clone of a single branch, or a bare one, keeps no
// trace of the others, so only the remote knows whether they are published. Only a command that was told to fetch asks
// it over the network. The others do what is safe either way.
import { errorCode } from "../../core/errors.ts";
import { listSettings } from "./config.ts";
import { findCommit } from "./revisions.ts";
import { type GitOptions, git, NO_PROMPTS, tryGit } from "./run.ts";

const ANSWER_MS = 5_000;

/** A remote's commits by branch. Undefined if it gave no answer. */
type Tips = Map<string, string> | undefined;

/** By the remote's name or address. */
export type RemoteAnswers = Map<string, Tips>;

export interface Published {
  /** Unset if the commits are known to be there. Else the remote that may have them. */
  unsureOf?: string;
}

function matches(pattern: string, ref: string): boolean {
  const [start = "", end] = pattern.split("*");
  return end === undefined ? ref === start : ref.startsWith(start) && ref.slice(start.length).endsWith(end);
}

function isRecorded(refspecs: string[], ref: string): boolean {
  const brings = (refspec: string): boolean => matches(refspec.match(/^\+?(.+):refs\/remotes\//)?.[1] ?? "", ref);
  return refspecs.some(brings) && !refspecs.some((one) => one.startsWith("^") && matches(one.slice(1), ref));
}

/** Where a push of these branches would go unrecorded: a remote's name, or its addresses for pushing if it has such. */
async function listDestinations(cwd: string, branches: string[]): Promise<{ remote: string; address: string }[]> {
  const settings = await listSettings(cwd, "^(remote\\.|branch\\..*\\.remote$)");
  const read = (name: string): string[] => settings.flatMap(({ key, value }) => (key === name ? value : []));
  const named = settings.flatMap(({ key }) => key.match(/^remote\.(.+)\.url$/)?.[1] ?? []);
  // `git push -u URL` leaves that address as the branch's remote.
  const listRemotes = (branch: string): string[] =>
    [...named, ...read(`branch.${branch}.remote`)].filter(
      (remote) => remote !== "." && !isRecorded(read(`remote.${remote}.fetch`), `refs/heads/${branch}`),
    );
  return [...new Set(branches.flatMap(listRemotes))].flatMap((remote) => {
    const addresses = read(`remote.${remote}.pushurl`);
    const label = named.includes(remote) ? remote : "its remote";
    return (addresses.length > 0 ? addresses : [remote]).map((address) => ({ remote: label, address }));
  });
}

/** Git refuses every other transport before it connects, also where `insteadOf` leads to one. */
const ONLY_ON_DISK = { GIT_ALLOW_PROTOCOL: "file" };

async function readTips(cwd: string, address: string, { env, signal }: GitOptions): Promise<Tips> {
  const options = { env: { ...NO_PROMPTS, ...env }, signal, timeoutMs: ANSWER_MS };
  const rows = await tryGit(cwd, ["ls-remote", "--heads", "--", address], options).catch((error: unknown) => {
    if (errorCode(error) !== "git_timeout") throw error;
  });
  if (typeof rows !== "string") return undefined;
  return new Map(
    [...rows.matchAll(/^(\w+)\trefs\/heads\/(.*)$/gm)].map(([, commit = "", name = ""]) => [name, commit]),
  );
}

/** Asks, over the network, each remote to which a push of one of these branches would go unrecorded. */
export async function askRemotes(cwd: string, branches: string[], signal: AbortSignal): Promise<RemoteAnswers> {
  const destinations = await listDestinations(cwd, branches);
  const ask = async (address: string): Promise<[string, Tips]> => [address, await readTips(cwd, address, { signal })];
  return new Map(await Promise.all([...new Set(destinations.map(({ address }) => address))].map(ask)));
}

/**
 * Whether a remote has any of these commits of a branch, given as to `git rev-list`, or may have, though nothing here
 * says so. It uses no network. What a remote's branch named `ignored` has does not count.
 */
export async function findUnrecordedPush(
  cwd: string,
  branch: string,
  revisions: string[],
  { answers, ignored }: { answers?: RemoteAnswers; ignored?: string | null },
): Promise<Published | undefined> {
  const count = (known: string[]): Promise<string> =>
    git(cwd, ["rev-list", "--count", "--ignore-missing", "--stdin"], {
      input: `${[...revisions, ...known.map((commit) => `^${commit}`)].join("\n")}\n`,
    });
  for (const { remote, address } of await listDestinations(cwd, [branch])) {
    const answer = answers?.get(address) ?? (await readTips(cwd, address, { env: ONLY_ON_DISK }));
    if (!answer) return { unsureOf: remote };
    const tips = new Map([...answer].filter(([name]) => name !== ignored));
    // Somebody has added to the branch there, perhaps on top of these commits.
    const own = tips.get(branch);
    if (own && !(await findCommit(cwd, own))) return {};
    if ((await count([...tips.values()])) !== (await count([]))) return {};
  }
  return undefined;
}
