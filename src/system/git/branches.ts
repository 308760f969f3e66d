// All of a repository's branches and what its settings say of them. Git is asked again only once one has changed.
import { join } from "node:path";
import { askOnce } from "../one-look.ts";
import { readSettings } from "./config.ts";
import { git } from "./run.ts";
import { filesStamp, refsStamp, StampedAnswers } from "./stamps.ts";

/** A branch of a remote. */
export interface RemoteBranch {
  remote: string;
  /** Its name there. */
  branch: string;
  /** Where a fetch puts it, such as `refs/remotes/origin/main`. */
  ref: string;
}

export interface Branches {
  /** By full ref, local and remote. */
  tips: Map<string, string>;
  /** What each local branch is set to track, by the local name. It may not be fetched. */
  tracked: Map<string, RemoteBranch>;
  /** The ref that each remote's HEAD names, by the ref of that HEAD. */
  remoteHeads: Map<string, string>;
  /** `origin` first. */
  remotes: string[];
  /** The `branch.*` settings, by their whole key. Git gives the last part in lower case. */
  settings: Map<string, string>;
}

const FORMAT = "%(refname) %(objectname) %(symref) %(upstream) %(upstream:remotename) %(upstream:remoteref)";

const answers = new StampedAnswers<Branches>(refsStamp);
const configs = new StampedAnswers<Branches["settings"]>((commonDir) => filesStamp([join(commonDir, "config")]));

async function readConfig(commonDir: string): Promise<Pick<Branches, "remotes" | "settings">> {
  const settings = await configs.get(commonDir, () => readSettings(commonDir, "^(branch\\.|remote\\..*\\.url$)"));
  const remotes = [...settings.keys()].flatMap((key) => key.match(/^remote\.(.+)\.url$/)?.[1] ?? []);
  return { settings, remotes: remotes.sort((a, b) => Number(b === "origin") - Number(a === "origin")) };
}

async function askForBranches(commonDir: string): Promise<Branches> {
  const [rows, config] = await Promise.all([
    git(commonDir, ["for-each-ref", `--format=${FORMAT}`, "refs/heads", "refs/remotes"]),
    readConfig(commonDir),
  ]);
  const branches: Branches = { tips: new Map(), tracked: new Map(), remoteHeads: new Map(), ...config };
  for (const row of rows.split("\n").filter(Boolean)) {
    const [ref = "", tip = "", pointee, upstream, remote, remoteRef] = row.split(" ");
    if (pointee && ref.startsWith("refs/remotes/")) branches.remoteHeads.set(ref, pointee);
    else branches.tips.set(ref, tip);
    if (upstream?.startsWith("refs/remotes/") && remote && remoteRef && remote !== ".")
      branches.tracked.set(shortRefName(ref), { remote, branch: shortRefName(remoteRef), ref: upstream });
  }
  return branches;
}

export function readBranches(commonDir: string): Promise<Branches> {
  return askOnce(`branches of ${commonDir}`, () => answers.get(commonDir, () => askForBranches(commonDir)));
}

/** `main` or `origin/main`. */
export function shortRefName(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes)\//, "");
}

export function remoteBranch(remote: string, branch: string): RemoteBranch {
  return { remote, branch, ref: `refs/remotes/${remote}/${branch}` };
}

/** Reads a name such as `origin/search`, whether or not it has been fetched. A remote's own name may have a slash. */
export function parseRemoteBranch({ remotes }: Branches, name: string): RemoteBranch | undefined {
  const [remote] = remotes.filter((one) => name.startsWith(`${one}/`)).sort((a, b) => b.length - a.length);
  return remote === undefined ? undefined : remoteBranch(remote, name.slice(remote.length + 1));
}
