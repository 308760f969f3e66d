import { CircleAlert, CircleCheck, LoaderCircle, X } from "lucide-static";
import type { ErrorBody, ErrorKind } from "../../src/core/errors.ts";
import { common } from "../i18n/common.ts";
import { type Html, Icon, type Localized } from "./basics.tsx";

export function Failure({ locale, kind, error }: Localized & { kind: ErrorKind; error: ErrorBody }): Html {
  const log = error.details?.log;
  return (
    <div class="failure">
      <strong>{locale.texts(common).failure[kind]}</strong>
      <p lang="en">{error.message}</p>
      {Array.isArray(log) && log.length > 0 && <pre>{log.slice(-6).join("\n")}</pre>}
      <p lang="en" class="muted">
        {error.hint}
      </p>
    </div>
  );
}

export function FailureToast(props: Localized & { kind: ErrorKind; error: ErrorBody }): Html {
  return (
    <div class="toast bad" role="alert">
      <Icon svg={CircleAlert} />
      <Failure {...props} />
      <button type="button" class="button quiet square" data-dismiss="" aria-label={props.locale.texts(common).dismiss}>
        <Icon svg={X} />
      </button>
    </div>
  );
}

export function DoneToast({ locale, text }: Localized & { text: string }): Html {
  return (
    <div class="toast good" data-fade="">
      <Icon svg={CircleCheck} />
      <p>{text || locale.texts(common).done}</p>
    </div>
  );
}

/** Replaces itself with the job's next state. */
export function ProgressToast({
  locale,
  progress,
  follow,
}: Localized & { progress: string; follow: Record<string, string> }): Html {
  return (
    <div class="toast working" hx-post="/ui/job" hx-vals={JSON.stringify(follow)} hx-trigger="load" hx-swap="outerHTML">
      <Icon svg={LoaderCircle} />
      <div>
        <p>{locale.texts(common).working}</p>
        <p lang="en" class="muted">
          {progress}
        </p>
      </div>
    </div>
  );
}
