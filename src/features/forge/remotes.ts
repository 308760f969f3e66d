import { join } from "node:path";
import { type Base, findDefaultBranch } from "../../system/git/bases.ts";
import { readBranches } from "../../system/git/branches.ts";
import { readSettings } from "../../system/git/config.ts";
import { git } from "../../system/git/run.ts";
import { filesStamp, StampedAnswers } from "../../system/git/stamps.ts";
import { choosePullRequestRemote } from "../worktrees/index.ts";
import { type Forge, findForge } from "./hosts.ts";
import type { Wanted } from "./model.ts";
import type { ForgeSettings } from "./settings.ts";

/** What Git's settings say of where things are pushed. */
export interface RemoteSettings {
  /** By remote, with `insteadOf` applied. */
  fetchUrls: Map<string, string>;
  pushUrls: Map<string, string[]>;
  /** The `remote.*` settings, as written. */
  values: Map<string, string>;
}

/** A branch on a remote that a task is pushed to. */
export interface Destination {
  remote: string;
  branch: string;
}

/** Where to look for a task's pull request. */
export interface Search {
  forge: Forge;
  /** The remote that is that repository. */
  remote: string;
  wanted: Wanted;
}

const remembered = new StampedAnswers<RemoteSettings>((repository) => filesStamp([join(repository, "config")]));

export async function readRemoteSettings(repository: string): Promise<RemoteSettings> {
  const [listed, values] = await Promise.all([
    git(repository, ["remote", "--verbose"]),
    readSettings(repository, "^remote\\."),
  ]);
  const settings: RemoteSettings = { fetchUrls: new Map(), pushUrls: new Map(), values };
  for (const [, name = "", url = "", use] of listed.matchAll(/^(.+?)\t(.*) \((fetch|push)\)/gm)) {
    if (use === "fetch") settings.fetchUrls.set(name, url);
    else settings.pushUrls.set(name, [...(settings.pushUrls.get(name) ?? []), url]);
  }
  return settings;
}

/** For lists. It misses a change to the user's global Git settings until the repository's own change too. */
export function recallRemoteSettings(repository: string): Promise<RemoteSettings> {
  return remembered.get(repository, () => readRemoteSettings(repository));
}

/** `insteadOf` may turn a short name into a forge's address, or a forge's address into a mirror's. */
export function findRemoteForge(settings: ForgeSettings, remotes: RemoteSettings, remote: string): Forge | undefined {
  const urls = [remotes.fetchUrls.get(remote), remotes.values.get(`remote.${remote}.url`)];
  return urls.map((url) => (url ? findForge(settings, url) : undefined)).find(Boolean);
}

/** The names that a task must never be pushed under. */
export async function listBaseNames(repository: string, base: Base): Promise<string[]> {
  const bases = [base, await findDefaultBranch(repository)];
  return bases.flatMap((one) => [one?.name, one?.upstream?.branch]).filter((name) => name !== undefined);
}

/** The remote is as Git would choose. The name is always its own: a branch may track what it was started from. */
export async function findDestination(
  repository: string,
  { values }: RemoteSettings,
  branch: string,
  base: Base,
): Promise<Destination | undefined> {
  const { remotes, settings, tracked } = await readBranches(repository);
  const upstream = tracked.get(branch);
  const own = upstream && !(await listBaseNames(repository, base)).includes(upstream.branch) ? upstream : undefined;
  const choices = [settings.get(`branch.${branch}.pushremote`), values.get("remote.pushdefault"), own?.remote];
  const remote = [...choices, "origin", base.upstream?.remote, remotes[0]].find((one) => one && remotes.includes(one));
  return remote ? { remote, branch } : undefined;
}

/** `wt start pr:123` names its branch `pr-123`. One that was pushed under that name is a task like any other. */
export async function findCheckedOutNumber(repository: string, branch: string): Promise<number | undefined> {
  const number = branch.match(/^pr-([1-9]\d{0,8})$/)?.[1];
  return number && (await readBranches(repository)).tracked.get(branch)?.branch !== branch ? Number(number) : undefined;
}

/** A task's pull request goes to the repository that its base comes from. Undefined if that is on no known forge. */
export async function planSearch(
  repository: string,
  settings: ForgeSettings,
  remotes: RemoteSettings,
  branch: string,
  base: Base,
): Promise<Search | undefined> {
  const number = await findCheckedOutNumber(repository, branch);
  if (number) {
    const remote = choosePullRequestRemote((await readBranches(repository)).remotes) ?? "";
    const forge = findRemoteForge(settings, remotes, remote);
    return forge && { forge, remote, wanted: { number } };
  }
  const destination = await findDestination(repository, remotes, branch, base);
  if (!destination || (await listBaseNames(repository, base)).includes(branch)) return undefined;
  const remote = base.upstream?.remote ?? destination.remote;
  const [forge, source] = [remote, destination.remote].map((one) => findRemoteForge(settings, remotes, one));
  if (!forge || source?.url !== forge.url) return undefined;
  return { forge, remote, wanted: { branch: destination.branch, source: source.path } };
}
