import { Locale } from "../../views/i18n/locale.ts";
import { advise, translate } from "../../views/i18n/messages.ts";
import type { AppError } from "../core/errors.ts";

/** For the page that the gateway shows in place of a server that has failed. */
export function toPolish(failure: AppError): Pick<AppError, "message" | "hint"> {
  const locale = new Locale("pl");
  return { message: translate(locale, failure.message), hint: advise(locale, failure) };
}
