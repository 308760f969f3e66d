import type { Child } from "hono/jsx";
import type { InputOf, Operation } from "../../src/core/operations/operation.ts";
import { common } from "../i18n/common.ts";
import type { Command } from "../parts.ts";
import { currentReader } from "../reader.ts";
import { type Html, Icon, type Localized } from "./basics.tsx";

export interface Undo {
  operation: string;
  input: Record<string, unknown>;
  done?: string;
}

/** The call that takes an action back. A value such as `"{id}"` is that field of the action's result. */
export function undoWith<O extends Operation>(
  operation: O["name"],
  input: { [Field in keyof InputOf<O>]?: InputOf<O>[Field] | `{${string}}` },
  done?: string,
): Undo {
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

function isAllowed<O extends Operation>({ operation, input }: Request<O>): boolean {
  return currentReader().mayCall(operation, input);
}

export function commandRequest<O extends Operation>(request: Request<O>): Command["request"] {
  return { isAllowed: isAllowed(request), attributes: requestAttributes(request) };
}

/** Shows what belongs with an action, such as its heading, only to a reader who may take it. */
export function IfAllowed<O extends Operation>({ children, ...request }: Request<O> & { children: Child }): Html {
  return <>{isAllowed(request) && children}</>;
}

function flag(isSet: boolean | undefined): "" | undefined {
  return isSet ? "" : undefined;
}

interface ActionProps<O extends Operation> extends Request<O> {
  icon?: string;
  look?: "primary" | "danger" | "quiet";
  disabled?: boolean;
  /** An id for the button. It then sends the input that the reader first saw, not what a live refresh put there. */
  asFirstSeen?: string;
  children: Child;
}

/**
 * A button that calls an operation. Its progress and outcome show as a toast, and the page then refreshes. Like a form,
 * it is left out for a reader whose role does not allow the call.
 */
export function Action<O extends Operation>({
  icon,
  look,
  disabled,
  asFirstSeen,
  children,
  ...request
}: ActionProps<O>): Html | null {
  if (!isAllowed(request)) return null;
  return (
    <button
      type="button"
      class={`button ${look ?? ""}`}
      disabled={disabled}
      id={asFirstSeen}
      data-as-first-seen={flag(Boolean(asFirstSeen))}
      {...requestAttributes(request)}
    >
      {icon && <Icon svg={icon} />}
      {children}
    </button>
  );
}

interface ActionFormProps<O extends Operation> extends Request<O> {
  id?: string;
  /** Clears the form when it has worked. */
  reset?: boolean;
  /** Keeps what is typed under the form's `id`, with its hidden fields as they were when the draft began. */
  draftBegins?: "on-open" | "on-input";
  /** Sends only the fields that were edited. */
  editsOnly?: boolean;
  /** Sends the fixed input that the reader first saw, not what a live refresh put there. It needs an `id`. */
  asFirstSeen?: boolean;
  children: Child;
}

/** A form whose controls are named after the operation's input fields. */
export function ActionForm<O extends Operation>(props: ActionFormProps<O>): Html | null {
  const { id, reset, asFirstSeen, draftBegins, editsOnly, children, ...request } = props;
  if (!isAllowed(request)) return null;
  return (
    <form
      id={id}
      class="form"
      data-as-first-seen={flag(asFirstSeen)}
      data-reset={flag(reset)}
      data-draft={draftBegins}
      data-edits-only={flag(editsOnly)}
      {...requestAttributes(request)}
    >
      {children}
    </form>
  );
}

/** For a form that keeps a draft. It shows while there is one. */
export function DiscardDraft({ locale }: Localized): Html {
  return (
    <button type="button" class="button quiet" data-discard="" data-refresh="" data-shown-if="drafted" hidden>
      {locale.texts(common).discardDraft}
    </button>
  );
}
