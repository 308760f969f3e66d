import type { App } from "../../core/app.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { git, tryGit } from "../../system/git/run.ts";
import { Footprint } from "./forecast/footprint.ts";
import { TrialMerges } from "./forecast/trial-merges.ts";
import { historyKey, Memo } from "./memo.ts";
import { RESTORED, SYNCED_WITH } from "./refs.ts";
import { TipMoves } from "./tip-moves.ts";

/** How many of the target's commits are tried as the one that took a branch in. */
const MAX_LANDINGS_TRIED = 30;
/** Of a branch's moves that made a commit, how many of the latest are looked for in it. */
const MAX_MOVES_TRIED = 10;
/** GitHub lists no more of a pull request's commits. */
const MAX_LATEST = 250;
const MAKES_A_COMMIT =
  /^(commit|cherry-pick|revert|am|merge .*: Merge made|(rebase|pull).*\((pick|continue|finish)\): (?!returning))/;
const FROM_A_REMOTE = /^branch: Created from refs\/remotes\/[^/]+\/(.*)/;

/** One line of a reflog. */
interface Move {
  commit: string;
  action: string;
}

function parseMoves(log: string): Move[] {
  return log.split("\n").map((line) => {
    const [commit = "", ...words] = line.split(" ");
    return { commit, action: words.join(" ") };
  });
}

function readReflog(cwd: string, ref: string): Promise<string | undefined> {
  return tryGit(cwd, ["log", "--walk-reflogs", "--format=%H %gs", ref, "--"]);
}

/** A rebase that had nothing to copy ends on the very commit that it was onto. */
function madeACommit({ commit, action }: Move): boolean {
  return MAKES_A_COMMIT.test(action) && !action.endsWith(` onto ${commit}`);
}

/** Where a branch's last commits came from: they were made in it, fetched with it, or already there when it started. */
type Origin = "made" | "fetched" | "started";

interface Step {
  commit: string;
  tree: string;
  paths: string[];
}

export interface Changed {
  files: string[];
  /** The files, and the folders that went with them: Git moves new files along with a renamed folder. */
  footprint: Footprint;
}

/** Questions about commits. They are asked on every listing, so each is answered by Git once. */
export class CommitHistory {
  readonly tipMoves: TipMoves = new TipMoves((repository, a, b) => this.mergeBase(repository, a, b));
  private readonly bases = new Memo<string | undefined>(2_000);
  private readonly changes = new Memo<Changed>(1_000);
  private readonly steps = new Memo<Step[]>(20);
  private readonly landings = new Memo<boolean>(2_000);
  private readonly origins = new Memo<Origin>(2_000);
  private readonly commitLists = new Memo<string[]>(200);
  private readonly rewrites = new Memo<boolean>(2_000);

  constructor(private readonly app: App) {}

  mergeBase(repository: string, a: string, b: string): Promise<string | undefined> {
    if (a === b) return Promise.resolve(a);
    return this.bases.get(repository, historyKey(repository, a, b), () => tryGit(repository, ["merge-base", a, b]));
  }

  /** As `mergeBase`, for a tip that moves on while `head` stays. */
  private async mergeBaseWithTip(repository: string, tip: string, head: string): Promise<string | undefined> {
    const move = await this.tipMoves.findMovePast(repository, tip, head);
    if (!move) return this.mergeBase(repository, tip, head);
    return this.bases.get(repository, historyKey(repository, tip, head), () =>
      this.mergeBase(repository, move.from, head),
    );
  }

  /** Whether `commit` is one of these, or an ancestor of one. */
  async holds(repository: string, tips: string[], commit: string): Promise<boolean> {
    for (const tip of tips) if ((await this.mergeBaseWithTip(repository, tip, commit)) === commit) return true;
    return false;
  }

  /** The latest commit that `head` shares with any of these. */
  async forkPoint(repository: string, others: string[], head: string): Promise<string | undefined> {
    const [first = head, ...more] = others;
    if (more.length === 0) return this.mergeBaseWithTip(repository, first, head);
    const ask = (): Promise<string | undefined> => tryGit(repository, ["merge-base", head, ...others]);
    return this.bases.get(repository, historyKey(repository, head, ...others), ask);
  }

  changed(repository: string, from: string, to: string): Promise<Changed> {
    return this.changes.get(repository, `${from} ${to}`, async () => {
      const args = ["diff-tree", "-r", "-t", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, to];
      const rows = from === to ? [] : [...(await git(repository, args)).matchAll(/:(\d+) (\d+) [^\0]+\0([^\0]+)\0/g)];
      const isFolder = ([, before, after]: RegExpMatchArray): boolean => before === "040000" || after === "040000";
      const files = rows.filter((row) => !isFolder(row)).map(([, , , path = ""]) => path);
      const gone = rows.filter((row) => isFolder(row) && row[2] === "000000").map(([, , , path = ""]) => path);
      return { files, footprint: new Footprint([...files, ...gone]) };
    });
  }

  /**
   * Whether all that `head` changed has reached `target`, by a merge, a squash or a rebase. For a child, that is what it
   * changed since `inherited`: its parent may have landed in another form than the child has.
   */
  hasLanded(repository: string, head: string, target: string, inherited?: string): Promise<boolean> {
    return this.landings.get(repository, historyKey(repository, head, target, inherited ?? ""), async () => {
      const fork = await this.mergeBase(repository, target, head);
      if (!fork) return false;
      if (head === fork || head === inherited) return true;
      const [ours, theirs] = await Promise.all([
        this.changed(repository, fork, head),
        this.changed(repository, fork, target),
      ]);
      return ours.footprint.overlaps(theirs.footprint) && this.findLanding(repository, head, fork, target, inherited);
    });
  }

  async hasLandedInAny(repository: string, head: string, targets: string[], inherited?: string): Promise<boolean> {
    for (const target of targets) if (await this.hasLanded(repository, head, target, inherited)) return true;
    return false;
  }

  /** As `hasLandedInAny`, but false for a branch that was only just started, which has nothing to merge yet. */
  async isMerged(repository: string, worktree: Worktree, targets: string[], inherited?: string): Promise<boolean> {
    const { head } = worktree;
    if (!head || head === inherited) return false;
    if (!(await this.holds(repository, targets, head)))
      return this.hasLandedInAny(repository, head, targets, inherited);
    return (await this.findOrigin(repository, worktree, targets.includes(head))) !== "started";
  }

  /** For a branch that its base contains. Without a reflog, one that is at the base's tip is taken to have just started. */
  findOrigin(repository: string, { head, branch, path, missing }: Worktree, isTip: boolean): Promise<Origin> {
    return this.origins.get(repository, `${path} ${branch} ${head} ${isTip}`, async () => {
      const ofBranch = branch ? await readReflog(repository, `refs/heads/${branch}`) : undefined;
      // A restored branch has lost its reflog, but its worktree has not.
      const moves =
        !missing && (!branch || ofBranch === `${head} ${RESTORED}`) ? await readReflog(path, "HEAD") : ofBranch;
      if (!moves) return isTip ? "started" : "made";
      const all = parseMoves(moves);
      // A commit that was taken back with a reset is no work of this branch's any more.
      for (const { commit } of all.filter(madeACommit).slice(0, MAX_MOVES_TRIED))
        if (head && (await this.hasLanded(repository, commit, head))) return "made";
      return branch && all.some(({ action }) => FROM_A_REMOTE.exec(action)?.[1] === branch) ? "fetched" : "started";
    });
  }

  /** The earlier commits of a branch from which only our syncs have brought it to `head`. */
  listBeforeSyncs(repository: string, branch: string, head: string): Promise<string[]> {
    return this.commitLists.get(repository, `${branch} ${head}`, async () => {
      const all = parseMoves((await readReflog(repository, `refs/heads/${branch}`)) ?? "");
      const moves = all.slice(all.findLastIndex(({ commit }) => commit === head));
      const syncs = moves.findIndex(({ action }) => !action.startsWith(`${SYNCED_WITH} `));
      return moves.slice(1, syncs + 1).map(({ commit }) => commit);
    });
  }

  /** `head` and its nearest ancestors, each before its parents. */
  listLatest(repository: string, head: string): Promise<string[]> {
    const args = ["rev-list", "--topo-order", `--max-count=${MAX_LATEST}`, head, "--"];
    return this.commitLists.get(repository, historyKey(repository, head), async () =>
      (await git(repository, args)).split("\n"),
    );
  }

  /** Whether `tip` has a commit's work: as it was, or amended or rebased, which keeps its author and date. */
  wasRewritten(repository: string, commit: string, tip: string): Promise<boolean> {
    return this.rewrites.get(repository, historyKey(repository, commit, tip), async () => {
      if (await this.hasLanded(repository, commit, tip)) return true;
      const fork = await this.mergeBase(repository, tip, commit);
      if (!fork) return false;
      const listAuthorships = async (end: string): Promise<string[]> => {
        const format = ["--no-merges", "--no-commit-header", "--format=%at %ae"];
        return (await git(repository, ["rev-list", ...format, end, `^${fork}`, "--"])).split("\n");
      };
      const [[last], theirs, before, after] = await Promise.all([
        listAuthorships(commit),
        listAuthorships(tip),
        this.changed(repository, fork, commit),
        this.changed(repository, fork, tip),
      ]);
      return theirs.includes(last ?? "") && before.footprint.overlaps(after.footprint);
    });
  }

  /** Looks for a commit of the target that merging `head` into would not change. Later ones may have moved on. */
  private async findLanding(
    repo: string,
    head: string,
    fork: string,
    to: string,
    inherited?: string,
  ): Promise<boolean> {
    const own = new Set((await this.changed(repo, inherited ?? fork, head)).files);
    // A file that is as it was at the fork needs no commit: a child may have merged it from the target.
    const unseen = new Set((await this.changed(repo, fork, head)).files.filter((path) => own.has(path)));
    const candidates: Step[] = [];
    for (const step of await this.stepsBetween(repo, fork, to)) {
      for (const path of step.paths) unseen.delete(path);
      if (unseen.size === 0 && step.paths.some((path) => own.has(path))) candidates.push(step);
    }
    for (const { commit, tree } of [...candidates.slice(-1), ...candidates.slice(0, MAX_LANDINGS_TRIED)]) {
      const merged = await this.app.use(TrialMerges).mergeOverInherited(repo, commit, head, inherited);
      if (merged.conflicts.length === 0 && merged.tree === tree) return true;
    }
    return false;
  }

  private stepsBetween(repository: string, from: string, to: string): Promise<Step[]> {
    return this.steps.get(repository, historyKey(repository, from, to), async () => {
      const options = ["--reverse", "--first-parent", "--name-only", "--no-renames", "--no-show-signature", "-z"];
      const log = await git(repository, ["log", ...options, "--format=%x00/%H %T", `${from}..${to}`, "--"]);
      // No path starts with a slash.
      return log.split("\0/").flatMap((record) => {
        const [ids = "", ...paths] = record.replace("\0\n", "\0").split("\0");
        const [commit, tree] = ids.split(" ");
        return commit && tree ? { commit, tree, paths: paths.filter(Boolean) } : [];
      });
    });
  }
}
