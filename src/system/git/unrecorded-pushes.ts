// What only a remote can say of a branch: Git keeps no trace of a push to a bare address, nor of one that came before it
// was set to record them. Only a command that was told to fetch asks over the network. The others do what is safe either way.
import { errorCode } from "../../core/errors.ts";
import { findNote, listRemotes, listUncoveredNames, type Remote } from "./push-records.ts";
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

/** A bare address counts only for the branches that track it. */
function mayHave({ isNamed, upstreams }: Remote, branch: string): boolean {
  return isNamed || upstreams.has(branch);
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

/** Asks, over the network, each remote that one of these branches may have been pushed to. */
export async function askRemotes(cwd: string, branches: string[], signal: AbortSignal): Promise<RemoteAnswers> {
  const remotes = (await listRemotes(cwd)).filter((remote) => branches.some((branch) => mayHave(remote, branch)));
  const ask = async (address: string): Promise<[string, Tips]> => [address, await readTips(cwd, address, { signal })];
  return new Map(await Promise.all([...new Set(remotes.flatMap(({ addresses }) => addresses))].map(ask)));
}

/**
 * Whether a remote has any of these commits of a branch, given as to `git rev-list`, or may have, though no remote
 * branch here says so. It uses no network. What a remote's branch named `ignored` has does not count.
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
  const areAnyIn = async (tips: string[]): Promise<boolean> => (await count(tips)) !== (await count([]));
  let unsure: Published | undefined;
  for (const remote of (await listRemotes(cwd)).filter((one) => mayHave(one, branch))) {
    const notes = listUncoveredNames(remote, branch).map((name) => findNote(remote, branch, name));
    for (const address of remote.addresses) {
      const answer =
        answers?.get(address) ?? (notes.length > 0 ? await readTips(cwd, address, { env: ONLY_ON_DISK }) : undefined);
      if (answer) {
        const tips = new Map([...answer].filter(([name]) => name !== ignored));
        // Somebody has added to the branch there, perhaps on top of these commits.
        const own = tips.get(branch);
        if ((own && !(await findCommit(cwd, own))) || (await areAnyIn([...tips.values()]))) return {};
      } else if (notes.length > 0) {
        const starts = notes.flatMap((note) => note?.since ?? []);
        if (starts.length < notes.length || (await areAnyIn(starts)))
          unsure ??= { unsureOf: remote.isNamed ? remote.name : "its remote" };
      }
    }
  }
  return unsure;
}
