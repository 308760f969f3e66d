import type { Locale } from "../i18n/locale.ts";
import { translate } from "../i18n/phrases/index.ts";
import { type Html, type Localized, WithCode } from "./basics.tsx";

const UTC_TIME = /\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g;

export function inReadersTime(locale: Locale, text: string): string {
  return text.replace(UTC_TIME, (time) => (Number.isNaN(Date.parse(time)) ? time : locale.dateTime(time)));
}

/** Something that the controller says, in the reader's language and time zone. */
export function Message({ locale, text }: Localized & { text: string }): Html {
  const translated = translate(locale, text);
  return (
    <span lang={translated === text ? "en" : undefined}>
      <WithCode text={inReadersTime(locale, translated)} />
    </span>
  );
}
