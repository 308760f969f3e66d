import { translate } from "../i18n/messages.ts";
import { type Html, type Localized, WithCode } from "./basics.tsx";

/** Something that the controller says, in the reader's language and time zone. */
export function Message({ locale, text }: Localized & { text: string }): Html {
  const translated = translate(locale, text);
  return (
    <span lang={translated === text ? "en" : undefined}>
      <WithCode text={translated} />
    </span>
  );
}
