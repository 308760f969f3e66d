import { common } from "../i18n/common.ts";
import type { Html, Localized } from "./basics.tsx";

/** views/client/forms/unsent.js fills this with typed text whose form is gone. */
export function UnsentText({ locale }: Localized): Html {
  const t = locale.texts(common);
  return (
    <>
      <div id="unsent" class="stack" role="status" data-mark={t.draft} hx-morph-skip="" />
      <template id="unsent-text">
        <div class="callout warn unsent">
          <p>{t.unsent}</p>
          <textarea rows={4} aria-label={t.draft} readonly />
          <button type="button" class="button" data-discard="">
            {t.discardDraft}
          </button>
        </div>
      </template>
    </>
  );
}
