import type { ErrorBody } from "../../src/core/errors.ts";
import { common } from "../i18n/common.ts";
import { explainError } from "../i18n/errors/index.ts";
import type { Locale } from "../i18n/locale.ts";
import { remedyTexts } from "../i18n/remedies.ts";
import { type Html, type Localized, WithCode } from "./basics.tsx";
import { inReadersTime, Message } from "./message.tsx";
import { type FollowUp, Remedies } from "./remedies.tsx";

/** An error, or what a record has kept of one. */
export type Problem = Pick<ErrorBody, "message" | "hint"> & Partial<ErrorBody>;

function Hint({ locale, text }: Localized & { text: string }): Html {
  return (
    <p lang="en" class="muted">
      <WithCode text={inReadersTime(locale, text)} />
    </p>
  );
}

/** What to do about an error on the page. A hint that was written for a terminal, or in English, is folded away. */
export function Advice({ locale, error: { code, hint } }: Localized & { error: Problem }): Html | null {
  const { advice } = explainError(locale, code);
  if (!advice) return hint ? <Hint locale={locale} text={hint} /> : null;
  return (
    <>
      <p class="muted">
        <WithCode text={advice} />
      </p>
      {hint && (
        <details class="original-hint">
          <summary>{locale.texts(remedyTexts).originalHint}</summary>
          <Hint locale={locale} text={hint} />
        </details>
      )}
    </>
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
