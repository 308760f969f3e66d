import { contextTexts } from "../../../views/i18n/context.ts";
import { NoBranch, NoteEditor, NoteView } from "../../../views/pages/context.tsx";
import { getBranchNote } from "../../features/context/index.ts";
import type { DashboardModule } from "../module.ts";

export const contextModule: DashboardModule = {
  worktreeTabs: [
    {
      tab: "context",
      label: (locale) => locale.texts(contextTexts).context,
      // The CLI saves a note without telling the controller.
      topics: ["context", "tick"],
      async render(visit, { projectId }, { path, branch }) {
        if (!branch) return <NoBranch locale={visit.locale} />;
        const target = { projectId, worktreePath: path };
        const Note = visit.query("edit") ? NoteEditor : NoteView;
        return <Note locale={visit.locale} target={target} {...(await visit.call(getBranchNote, target))} />;
      },
    },
  ],
};
