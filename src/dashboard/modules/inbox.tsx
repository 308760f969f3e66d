import { Inbox } from "lucide-static";
import script from "../../../views/client/features/inbox.js" with { type: "text" };
import { talkTexts } from "../../../views/i18n/talk.ts";
import { InboxPage } from "../../../views/pages/inbox.tsx";
import styles from "../../../views/styles/talk.css" with { type: "text" };
import { getInbox } from "../../features/inbox/index.ts";
import type { DashboardModule } from "../module.ts";

export const inboxModule: DashboardModule = {
  styles: [styles],
  scripts: [script],
  pages: [
    {
      view: "inbox",
      accounts: "operator",
      nav: { icon: Inbox, label: (locale) => locale.texts(talkTexts).inbox },
      topics: ["agents", "external-agents", "worktrees", "merge-queue", "runs"],
      async render(visit) {
        const { locale } = visit;
        const inbox = await visit.call(getInbox, { freshness: "recent" });
        return { title: locale.texts(talkTexts).inbox, body: <InboxPage locale={locale} {...inbox} /> };
      },
    },
  ],
};
