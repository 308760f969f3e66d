import type { ErrorBody } from "../../src/core/errors.ts";
import { common } from "../i18n/common.ts";
import { explainError } from "../i18n/errors/index.ts";
import type { Locale } from "../i18n/locale.ts";
import { advise } from "../i18n/messages.ts";
import { type Html, type Localized, WithCode } from "./basics.tsx";
import { Message } from "./message.tsx";
import { type FollowUp, Remedies } from "./remedies.tsx";

/** An error, or what a record has kept of one. */
export type Problem = Pick<ErrorBody, "message" | "hint"> & Partial<ErrorBody>;

/** What to do about an error on the page. */
export function Advice({ locale, error }: Localized & { error: Problem }): Html | null {
  const advice = advise(locale, error);
  if (!advice) return null;
  return (
    <p class="muted">
      <WithCode text={advice} />
    </p>
  );
}

export function failureTitle(locale: Locale, { kind = "failed", code }: Problem): string {
  return explainError(locale, code).title ?? locale.texts(common).failure[kind];
}

interface FailureProps extends Localized {
  error: Problem;
  /** What the action that failed would have said and done, for a retry of it. */
  followUp?: FollowUp;
}

/** Says what failed and why, and offers the ways on. */
export function Failure({ locale, error, followUp }: FailureProps): Html {
  const log = error.details?.log;
  return (
    <div class="failure" data-failure={error.message}>
      <strong>{failureTitle(locale, error)}</strong>
      <p>
        <Message locale={locale} text={error.message} />
      </p>
      {Array.isArray(log) && log.length > 0 && <pre tabindex={0}>{log.join("\n")}</pre>}
      <Advice locale={locale} error={error} />
      <Remedies locale={locale} remedies={error.remedies ?? []} followUp={followUp} />
    </div>
  );
}
