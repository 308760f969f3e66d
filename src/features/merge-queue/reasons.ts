import { toAppError } from "../../core/errors.ts";
import { worktreeLabel } from "../../system/git/repository.ts";
import { landAgainCommand } from "./commands.ts";
import { type Reason, reason } from "./model.ts";
import type { Failure } from "./rounds/evidence.ts";
import type { Blame } from "./rounds/search.ts";
import type { Entry } from "./tables.ts";

export interface GateFailure extends Failure {
  /** The one that `wt merge` would give for the same content. */
  reason: Reason;
}

export function reasonFromError(error: unknown): Reason {
  const { code, message, hint, details } = toAppError(error);
  return reason.parse({ ...details, code, message, hint });
}

/** For a push that the queue took up after a restart. */
export function pushPaused(error: unknown): Reason {
  return {
    code: "push_paused",
    message:
      "The push is paused. It has failed since the controller restarted, and so lost your terminal's variables, such as a token.",
    log: toAppError(error).message.split("\n"),
    hint: "The task keeps its place and its approval. Run `wts wt queue --resume` in a terminal where `git push` works.",
  };
}

export function parentDropped(entry: Entry, parent: Entry): Reason {
  const other = worktreeLabel(parent);
  const message = `${worktreeLabel(entry)} is stacked on ${other}, which has not landed.`;
  // The command depends on what has become of its parents by the time that this is read.
  return { code: "parent_dropped", message, hint: "Queue it again with its parent, or after that.", other };
}

export function reasonFromBlame(entry: Entry, blame: Blame<Entry, GateFailure>, catchUp: string): Reason {
  if (blame.kind === "parent_dropped") return parentDropped(entry, blame.other);
  const { kind: code } = blame;
  const failure = blame.failure.reason;
  const { into } = entry;
  const name = worktreeLabel(entry);
  const because = (verdict: string, advice: string): Reason => ({
    ...failure,
    code,
    catchUp,
    message: `${verdict} ${failure.message}`,
    hint: `${failure.hint} ${advice}`,
  });
  const again = `\`${landAgainCommand(entry)}\``;
  if (blame.kind === "fails_with") {
    const other = worktreeLabel(blame.other);
    const advice = `${other} has landed: bring it in with \`${catchUp}\`, repair the task, then ${again}.`;
    return { ...because(`${name} fails only with ${other}.`, advice), other };
  }
  if (code === "fails_alone") return because(`${name} fails alone on ${into}.`, `Repair it, then ${again}.`);
  if (code === "fails_unexplained")
    return because(
      `${name} fails on ${into}, either alone or with a task that has landed.`,
      `Repair it, then ${again}.`,
    );
  if (code === "no_result")
    return because(`The checks give no result on ${into} itself, so no branch is blamed.`, `Mend that, then ${again}.`);
  return because(`${into} was already failing, so no branch is blamed.`, `Repair ${into}, then ${again}.`);
}
