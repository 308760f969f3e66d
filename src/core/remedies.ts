import type { InputOf, Operation } from "./operations/operation.ts";

/** What each remedy does, in the words that the CLI and MCP show. The dashboard has them in each language. */
export const REMEDY_LABELS = {
  show_server_log: "Show the log",
  show_setup_log: "Show the set-up log",
  show_run: "Show the run",
  show_changes: "Show the changes",
  show_removed: "List the removed worktrees",
  other_folder: "Use another folder",
  other_port: "Use another port",
  other_name: "Use another name",
  change_port: "Move the project to that port",
  set_up: "Run the set-up",
  preview: "Open a preview instead",
  unlock: "Unlock",
  release_claim: "Release the claim",
  raise_server_limit: "Raise the limit",
  stop_server: "Stop the server",
  take_down: "Stop the project",
  move_all: "Move all projects together",
  stop_agent: "Stop the agent",
  stop_occupants: "Stop them and go on",
  remove_anyway: "Remove it anyway",
  keep_worktree: "Merge, and keep the worktree",
  run_here: "Run it on this machine",
} as const;

export type RemedyId = keyof typeof REMEDY_LABELS;
type Input = Record<string, unknown>;

/** A way on from an error: a call that the page shows as a button, the CLI as a command and MCP as a tool. */
export interface Remedy {
  id: RemedyId;
  label: string;
  /** Unset on a retry until the dispatcher, which knows what was called, fills it in. */
  operation?: string;
  input: Input;
  /** Set on a retry: the fields of `input` that differ from the call that failed. */
  changed?: string[];
  /** A field of `input` whose value is only a suggestion. */
  ask?: string;
  /** The same call, to paste into a shell. The CLI makes a retry's from its own arguments. */
  command?: string;
  /** Set by MCP in place of `operation`, when the client has that tool. */
  tool?: string;
}

/** Another call that leads on. */
export function callRemedy<O extends Operation>(
  id: RemedyId,
  operation: O["name"],
  input: Partial<InputOf<O>>,
  command: string,
): Remedy {
  return { id, label: REMEDY_LABELS[id], operation, input, command };
}

/** The call that failed, with these fields changed. It is offered only where the operation has them. */
export function retryRemedy(id: RemedyId, changes: Input): Remedy {
  return { id, label: REMEDY_LABELS[id], input: changes, changed: Object.keys(changes) };
}

/** A retry with another value for one field, which the user may change. */
export function askRemedy(id: RemedyId, field: string, suggestion: string | number): Remedy {
  return { ...retryRemedy(id, { [field]: suggestion }), ask: field };
}

export interface FailedCall {
  operation: Operation;
  input: Input;
  /** Undefined for one that the caller may not call. */
  findAllowed(name: string): Operation | undefined;
}

/** Completes remedies from the call that failed, and leaves out those that its caller could not follow. */
export function completeRemedies(remedies: Remedy[], { operation, input, findAllowed }: FailedCall): Remedy[] {
  return remedies.flatMap((remedy): Remedy | [] => {
    const target = findAllowed(remedy.operation ?? operation.name);
    if (!target || !Object.keys(remedy.input).every((field) => field in target.input.shape)) return [];
    if (remedy.changed) {
      // One that an inner call has completed would repeat only a part of this one.
      if (remedy.operation || remedy.changed.every((field) => input[field] === remedy.input[field])) return [];
      // The key belongs to the old input.
      const { idempotencyKey: _, ...repeated } = input;
      return { ...remedy, operation: target.name, input: { ...repeated, ...remedy.input } };
    }
    const project = input.projectId && "projectId" in target.input.shape ? { projectId: input.projectId } : {};
    return { ...remedy, input: { ...project, ...remedy.input } };
  });
}
