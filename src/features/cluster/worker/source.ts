// The worker's own clones. All that runs comes from their remotes, or from a bundle on top of those.
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { failed, notFound } from "../../../core/errors.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { makePrivateFolder, realPath } from "../../../system/files.ts";
import { fetchRefs, SILENCE_MS, withoutProgress } from "../../../system/git/fetch.ts";
import { git, NO_PROMPTS, runGit, tryGit } from "../../../system/git/run.ts";
import type { Paths } from "../../../system/paths.ts";
import { digest } from "../../../system/secrets.ts";
import { identifyRepository, normalizeRemoteUrl } from "../protocol/limits.ts";
import type { ServedRepository } from "./membership.ts";

const BRANCHES_AND_TAGS = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"];
const UNPACK_TIMEOUT = { timeoutMs: 10 * 60_000 };

/** Clones a repository, unless an earlier join has. */
export async function cloneRepository(worker: Paths, url: string): Promise<ServedRepository> {
  const address = normalizeRemoteUrl(url);
  const folder = join(worker.state, "repositories");
  makePrivateFolder(folder);
  const name = `${address
    .split("/")
    .at(-1)
    ?.replace(/[^\w-]/g, "_")
    .slice(0, 40)}-${digest(address).slice(0, 8)}`;
  const checkout = join(realPath(folder) ?? folder, name);
  if (existsSync(checkout)) await git(checkout, ["remote", "set-url", "--", "origin", url]);
  else {
    const draft = `${checkout}.draft`;
    rmSync(draft, { recursive: true, force: true });
    // A local clone would copy objects that are on no branch.
    const clone = ["clone", "--progress", "--no-local", "--origin=origin", "--", url, draft];
    const { exitCode, stderr } = await runGit(folder, clone, {
      inAnyFolder: true,
      env: NO_PROMPTS,
      silenceMs: SILENCE_MS,
    });
    const hint = "Check that `git clone` works for it on this machine, without asking for a password.";
    if (exitCode !== 0) throw failed("clone_failed", `Could not clone ${address}: ${withoutProgress(stderr)}`, hint);
    renameSync(draft, checkout);
  }
  return { ...(await identifyRepository(checkout, "--remotes=origin")), checkout };
}

/** Gets commits into the clones. */
export class Sources {
  private readonly fetches = new Serial();

  /** Makes sure that a commit is on one of the remote's branches or tags, which leaves out pull requests. */
  fetchPushed(repository: string, commit: string, signal: AbortSignal): Promise<void> {
    const unpushed = ["rev-list", "--max-count=1", `${commit}^{commit}`, "--not", "--remotes=origin", "--tags"];
    return this.fetchUntil(repository, commit, async () => (await tryGit(repository, unpushed)) === "", signal);
  }

  /** The commits that the bundle builds on must come from the remote. */
  unpack(repository: string, commit: string, bundle: string, signal: AbortSignal): Promise<void> {
    const unbundle = async (): Promise<boolean> =>
      (await tryGit(repository, ["bundle", "unbundle", bundle], { ...UNPACK_TIMEOUT, signal }))?.startsWith(commit) ??
      false;
    return this.fetchUntil(repository, `what ${commit} builds on`, unbundle, signal);
  }

  /** Each fetch and each bundle adds a pack. Git keeps what no ref holds for two weeks, which outlasts any run. */
  tidy(repository: string): Promise<unknown> {
    const collect = ["-c", "gc.autoDetach=false", "gc", "--auto", "--quiet"];
    return this.fetches.run(repository, () => runGit(repository, collect, UNPACK_TIMEOUT));
  }

  private async fetchUntil(
    repository: string,
    what: string,
    has: () => Promise<boolean>,
    signal: AbortSignal,
  ): Promise<void> {
    if (await has()) return;
    await this.fetches.run(repository, () => fetchRefs(repository, "origin", BRANCHES_AND_TAGS, signal), signal);
    if (await has()) return;
    const hint = "It may have been pushed over, or to another remote. Run `git fetch --prune`, and submit it again.";
    throw notFound("commit_not_found", `No branch or tag of the worker's remote has ${what}.`, hint);
  }
}
