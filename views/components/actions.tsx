import type { Child } from "hono/jsx";
import type { InputOf, Operation } from "../../src/core/operation.ts";
import { type Html, Icon } from "./basics.tsx";

export interface Undo {
  operation: string;
  input: Record<string, unknown>;
  done?: string;
}

/** The call that takes an action back. A value such as `"{id}"` is that field of the action's result. */
export function undoWith<O extends Operation>(operation: O["name"], input: Partial<InputOf<O>>, done?: string): Undo {
  return { operation, input, done };
}

interface Request<O extends Operation> {
  operation: O["name"];
  input?: Partial<InputOf<O>>;
  /** What the toast says when it has worked. */
  done?: string;
  /** Asked first. Say what will go. */
  confirm?: string;
  /** Where to go when it has worked. `{id}` and the like are filled from the result. */
  next?: string;
  /** Puts Undo on the toast, unless the result lacks a field that it needs. Make it with `undoWith`. */
  undo?: Undo;
}

export function requestAttributes<O extends Operation>({
  operation,
  input,
  done,
  confirm,
  next,
  undo,
}: Request<O>): Record<string, string | undefined> {
  return {
    "hx-post": `/ui/do/${operation}`,
    "hx-vals": JSON.stringify({
      _input: JSON.stringify(input ?? {}),
      _done: done,
      _next: next,
      _undo: undo && JSON.stringify(undo),
    }),
    "hx-target": "#toasts",
    "hx-swap": "beforeend",
    "hx-confirm": confirm,
  };
}

interface ActionProps<O extends Operation> extends Request<O> {
  icon?: string;
  look?: "primary" | "danger" | "quiet";
  disabled?: boolean;
  children: Child;
}

/** A button that calls an operation. Its progress and outcome show as a toast, and the page then refreshes. */
export function Action<O extends Operation>({ icon, look, disabled, children, ...request }: ActionProps<O>): Html {
  return (
    <button type="button" class={`button ${look ?? ""}`} disabled={disabled} {...requestAttributes(request)}>
      {icon && <Icon svg={icon} />}
      {children}
    </button>
  );
}

/** A form whose controls are named after the operation's input fields. `reset` clears it when it has worked. */
export function ActionForm<O extends Operation>(
  props: Request<O> & { id?: string; reset?: boolean; children: Child },
): Html {
  const { id, reset, children, ...request } = props;
  return (
    <form id={id} class="form" data-reset={reset ? "" : undefined} {...requestAttributes(request)}>
      {children}
    </form>
  );
}
