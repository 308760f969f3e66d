// The one way in which we move a checkout that is in use from one commit to another. Git checks that a file is unchanged
// and overwrites it later, which with a filter can be minutes, and what was saved in between would be lost.
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { App } from "../../../core/app.ts";
import { conflict, errorCode, failed } from "../../../core/errors.ts";
import { report } from "../../../system/diagnostics.ts";
import { readFileStart, readTextFile, writeAtomically } from "../../../system/files.ts";
import { type HeadMove, moveHeadAfter, moveRefusedError } from "../../../system/git/ref-lock.ts";
import { readGitDir } from "../../../system/git/repository.ts";
import { git } from "../../../system/git/run.ts";
import { randomId } from "../../../system/secrets.ts";
import { readable } from "../../../system/snapshot/scan.ts";
import { NO_HOOKS, SLOW_GIT_TIMEOUT } from "../refs.ts";
import { findFilesInTheWay, listChanges, localChangesError } from "./changes.ts";
import { DraftIndex } from "./draft.ts";
import { KeptCopies } from "./kept-copies.ts";
import { Swap } from "./swap.ts";

export interface CheckoutUpdate extends HeadMove {
  worktree: string;
  /** The worktree or one of its submodules. */
  checkout: string;
  /** What HEAD must name, unless it is to be detached. */
  branch?: string | null;
  /** Given the untracked files that are in the way, names files of our own that may go. */
  findReplaceable?(inTheWay: string[]): string[];
}

/** What a later controller needs to clear up after a crash. */
interface Intent extends Pick<CheckoutUpdate, "worktree" | "checkout" | "from" | "to"> {
  /** Of the folder in which the files wait. It also marks the index's lock as this update's. */
  name: string;
}

const FOLDER_PREFIX = ".wts-update-";

function intentsFolder(app: App): string {
  return join(app.paths.data, "checkout-updates");
}

async function assertUnmoved({ checkout, from, branch, detaches }: CheckoutUpdate): Promise<void> {
  const [commit, ref] = (await git(checkout, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"])).split("\n");
  if (commit === from && (detaches || ref === (branch ? `refs/heads/${branch}` : "HEAD"))) return;
  throw conflict("worktree_changed", `${checkout} has got another commit or branch meanwhile.`, "Try again.");
}

class Update {
  readonly copies: KeptCopies;
  private readonly swap: Swap;
  private readonly lock: string;
  private readonly draftFile: string;

  constructor(private readonly intent: Intent) {
    const { worktree, checkout, to, name } = intent;
    this.copies = new KeptCopies(worktree, checkout, to);
    this.swap = new Swap(checkout, name, this.copies);
    this.lock = join(readGitDir(checkout), "index.lock");
    this.draftFile = join(readGitDir(checkout), `${name}.index`);
  }

  private lockIndex(): void {
    try {
      writeFileSync(this.lock, this.intent.name, { flag: "wx" });
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
      const reason = `${this.lock} exists. Another Git is at work there, or has crashed and left that file for you to remove.`;
      throw moveRefusedError(this.intent.checkout, reason);
    }
  }

  private unlockIndex(): void {
    for (const file of [this.draftFile, `${this.draftFile}.lock`]) rmSync(file, { force: true });
    if (readFileStart(this.lock) === this.intent.name) rmSync(this.lock);
  }

  async run(move: CheckoutUpdate): Promise<void> {
    const { checkout, from, to, findReplaceable } = move;
    this.lockIndex();
    const [changes] = await Promise.all([listChanges(checkout, from, to), assertUnmoved(move)]);
    const inTheWay = (await findFilesInTheWay(checkout, changes)).map(readable);
    const ours = findReplaceable?.(inTheWay) ?? [];
    const theirs = inTheWay.filter((file) => !ours.includes(file));
    if (theirs.length > 0) throw localChangesError(checkout, theirs);
    const leaving = changes.filter(({ before }) => before !== "nothing").map(({ path }) => path);
    const folder = await this.swap.prepare([...leaving, ...ours]);
    const index = new DraftIndex(checkout, this.draftFile);
    await index.check(from, to);
    await index.render(from, to, folder);
    await this.swap.apply(new Set(changes.map(({ path }) => path)));
    await index.refresh();
    // The branch is locked last, since with reftables that stops every other ref of the repository too.
    await moveHeadAfter(checkout, move, SLOW_GIT_TIMEOUT, async () => {
      await assertUnmoved(move);
      index.install();
      this.unlockIndex();
    });
  }

  /** Puts the files and the index back, unless HEAD has moved. */
  async undo(): Promise<void> {
    const { checkout, from, to } = this.intent;
    const isLocked = readFileStart(this.lock) === this.intent.name;
    const isInstalled = !existsSync(this.draftFile);
    try {
      // While we hold the index, we have not moved HEAD. So a controller that is stopping needs no Git for this.
      if (!this.swap.resume() || (!isLocked && (await git(checkout, ["rev-parse", "HEAD"])) !== from)) return;
      await this.swap.undo();
      if (!isInstalled) return;
    } finally {
      this.unlockIndex();
    }
    await git(checkout, [...NO_HOOKS, "read-tree", "-m", "-i", to, from], SLOW_GIT_TIMEOUT).catch((error: unknown) =>
      report(`could not put back the index of ${checkout}`, error),
    );
  }

  finish(): Promise<void> {
    return this.swap.finish();
  }
}

/** The system's own words would name our hidden folder, and not what to mend. */
function explainDenial(checkout: string, error: unknown): unknown {
  if (!["EACCES", "EPERM", "EROFS"].includes(errorCode(error) ?? "")) return error;
  const { path = checkout, dest = path } = error as { path?: string; dest?: string };
  const folder = dirname(path.includes(`/${FOLDER_PREFIX}`) ? dest : path);
  const message = `You may not change the files in ${folder}, so ${checkout} stays as it was.`;
  return failed("merge_refused", message, "Make that folder writable, and try again.");
}

/** If this fails, the record stays, and the next controller tries again. */
async function clearUp(update: Update, record: string, hasFailed: boolean): Promise<void> {
  try {
    if (hasFailed) await update.undo();
    await update.finish();
    rmSync(record);
  } catch (error) {
    report(`could not clear up after the update that ${record} describes`, error);
  }
}

/**
 * Moves a checkout's files, index and HEAD around its local changes, or throws and leaves them as they were. It holds
 * Git's lock on the index throughout. Returns the copies of files that were saved meanwhile.
 */
export async function updateCheckout(app: App, move: CheckoutUpdate): Promise<string[]> {
  const { worktree, checkout, from, to } = move;
  const id = randomId(6);
  const intent: Intent = { worktree, checkout, from, to, name: FOLDER_PREFIX + id };
  const record = join(intentsFolder(app), `${id}.json`);
  writeAtomically(record, JSON.stringify(intent));
  const update = new Update(intent);
  try {
    await update.run(move);
  } catch (error) {
    await clearUp(update, record, true);
    throw explainDenial(checkout, error);
  }
  await clearUp(update, record, false);
  return update.copies.paths;
}

/** Takes back each update that a crash cut short before its branch moved, and keeps the saves that it had taken. */
export async function recoverCheckoutUpdates(app: App): Promise<void> {
  const folder = intentsFolder(app);
  for (const file of existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : []) {
    const record = join(folder, file);
    const intent: Intent = JSON.parse(readTextFile(record) ?? "");
    if (existsSync(join(intent.checkout, ".git"))) await clearUp(new Update(intent), record, true);
    else rmSync(record);
  }
}
