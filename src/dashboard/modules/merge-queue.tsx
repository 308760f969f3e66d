import { queueTexts } from "../../../views/i18n/merge-queue.ts";
import { queueAttention, queueRowParts } from "../../../views/pages/merge-queue/parts.tsx";
import { QueueTab } from "../../../views/pages/merge-queue/tab.tsx";
import styles from "../../../views/styles/merge-queue.css" with { type: "text" };
import { getMergeQueue, isLeftToPerson } from "../../features/merge-queue/index.ts";
import { listMergeRequests } from "../../features/worktrees/index.ts";
import type { DashboardModule } from "../module.ts";

export const mergeQueueModule: DashboardModule = {
  styles: [styles],
  projectTabs: [
    {
      tab: "queue",
      accounts: "viewer",
      label: (locale) => locale.texts(queueTexts).tab,
      topics: ["merge-queue", "worktrees", "worktree-files"],
      async render(visit, { projectId }) {
        const [{ entries, trials }, { requests }] = await Promise.all([
          visit.call(getMergeQueue, { projectId }),
          visit.call(listMergeRequests, { projectId, freshness: "recent" }),
        ]);
        return <QueueTab locale={visit.locale} projectId={projectId} {...{ entries, trials, requests }} />;
      },
    },
  ],
  board: {
    topics: ["merge-queue"],
    async read(visit, { project: { projectId } }) {
      const { entries } = await visit.call(getMergeQueue, { projectId });
      return (worktree) => queueRowParts({ locale: visit.locale, projectId }, worktree, entries);
    },
  },
  attention: {
    topics: ["merge-queue"],
    async list(visit, listings) {
      const lists = listings.map(async ({ project: { projectId, name }, worktrees }) => {
        const { entries } = await visit.call(getMergeQueue, { projectId });
        const dropped = entries.filter((entry) =>
          isLeftToPerson(
            entry,
            worktrees.find(({ path }) => path === entry.path),
          ),
        );
        return queueAttention({ locale: visit.locale, projectId }, name, dropped);
      });
      return (await Promise.all(lists)).flat();
    },
  },
};
