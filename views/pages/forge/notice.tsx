import type { Html, Localized } from "../../components/basics.tsx";
import { Advice, type Problem } from "../../components/failure.tsx";
import { Message } from "../../components/message.tsx";
import { forgeTexts } from "../../i18n/forge.ts";

/** Why pull requests are not shown or cannot be opened. It is quieter than a failure, since nobody has asked for them. */
export function ForgeNotice({ locale, error }: Localized & { error: Problem }): Html {
  return (
    <div class="failure">
      <p class="muted">
        {locale.texts(forgeTexts).pullRequest}: <Message locale={locale} text={error.message} />
      </p>
      <Advice locale={locale} error={error} />
    </div>
  );
}
