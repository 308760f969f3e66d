import { CircleAlert, CircleCheck, Info, LoaderCircle, Undo2, X } from "lucide-static";
import type { ErrorBody, ErrorKind } from "../../src/core/errors.ts";
import type { Cancellation } from "../../src/core/jobs/cancellation.ts";
import { common } from "../i18n/common.ts";
import { Action, type Undo } from "./actions.tsx";
import { type Html, Icon, type Localized } from "./basics.tsx";
import { Failure } from "./failure.tsx";
import { Message } from "./message.tsx";
import type { FollowUp } from "./remedies.tsx";

export function Dismiss({ locale }: Localized): Html {
  return (
    <button type="button" class="button quiet square" data-dismiss="" aria-label={locale.texts(common).dismiss}>
      <Icon svg={X} />
    </button>
  );
}

/** `error` may be a thrown one, whose message a spread leaves out. */
export function FailureToast({
  kind,
  error,
  ...props
}: Localized & { kind?: ErrorKind; error: ErrorBody; followUp?: FollowUp }): Html {
  return (
    <div class="toast bad" role="alert">
      <Icon svg={CircleAlert} />
      <Failure {...props} error={{ kind, ...error, message: error.message }} />
      <Dismiss locale={props.locale} />
    </div>
  );
}

interface DoneProps extends Localized {
  text: string;
  undo?: Undo;
  /** The action did less than it was asked to, or something else. */
  isNotice?: boolean;
}

export function DoneToast({ locale, text, undo, isNotice }: DoneProps): Html {
  const t = locale.texts(common);
  return (
    <div class={isNotice ? "toast" : "toast good"} data-fade={undo || isNotice ? "late" : ""}>
      <Icon svg={isNotice ? Info : CircleCheck} />
      <p>{text || t.done}</p>
      {undo && (
        <Action operation={undo.operation} input={undo.input} done={undo.done ?? t.undone} icon={Undo2}>
          {t.undo}
        </Action>
      )}
      {(undo || isNotice) && <Dismiss locale={locale} />}
    </div>
  );
}

/** Says how a cancel came out. */
export function CancelToast({ locale, text, detail }: Localized & { text: string; detail?: string }): Html {
  return (
    <div class="toast" data-fade="late">
      <Icon svg={Info} />
      <div>
        <p>{text}</p>
        {detail && (
          <p class="muted">
            <Message locale={locale} text={detail} />
          </p>
        )}
      </div>
      <Dismiss locale={locale} />
    </div>
  );
}

interface ProgressProps extends Localized {
  jobId: string;
  progress: string;
  cancel: Cancellation["state"];
  follow: Record<string, string>;
}

/** Replaces itself with the job's next state. */
export function ProgressToast({ locale, jobId, progress, cancel, follow }: ProgressProps): Html {
  const t = locale.texts(common);
  return (
    <div
      class="toast working"
      hx-post="/ui/job"
      hx-vals={JSON.stringify({ jobId, ...follow })}
      hx-trigger="load"
      hx-swap="outerHTML"
    >
      <Icon svg={LoaderCircle} />
      <div>
        <p>{cancel === "requested" ? t.cancelling : t.working}</p>
        <p class="muted">
          <Message locale={locale} text={progress} />
        </p>
      </div>
      {cancel === "possible" && (
        // It stays while the toast is replaced: a new one would lose the focus, and be deaf until htmx has set it up.
        <button
          type="button"
          id={`cancel-${jobId}`}
          hx-preserve
          class="button"
          hx-post="/ui/job/cancel"
          hx-vals={JSON.stringify({ jobId })}
          hx-target="#toasts"
          hx-swap="beforeend"
        >
          {t.cancel}
        </button>
      )}
    </div>
  );
}
