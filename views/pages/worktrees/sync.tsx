import { CloudDownload } from "lucide-static";
import type * as worktrees from "../../../src/features/worktrees/index.ts";
import { Action } from "../../components/actions.tsx";
import { type Html, Section } from "../../components/basics.tsx";
import { worktreeTexts } from "../../i18n/worktrees.ts";
import { worktreeName } from "../../links.ts";
import { Sync, type TaskProps } from "./actions.tsx";

export function SyncSection({ locale, projectId, worktree }: TaskProps): Html | null {
  const { base, behind, path } = worktree;
  if (base === null) return null;
  const t = locale.texts(worktreeTexts);
  const target = { projectId, worktreePath: path };
  const done = t.synced(worktreeName(worktree), base);
  return (
    <Section id="sync" title={t.sync} body={behind > 0 ? t.syncBody(base, behind) : t.hasAllOf(base)}>
      <div class="toolbar">
        {behind > 0 && (
          <>
            <Sync locale={locale} projectId={projectId} worktree={worktree} base={base} />
            <Action<typeof worktrees.syncWorktree>
              operation="sync_worktree"
              input={{ ...target, rebase: true }}
              done={done}
            >
              {t.rebaseOnto(base)}
            </Action>
          </>
        )}
        <Action<typeof worktrees.syncWorktree>
          operation="sync_worktree"
          input={{ ...target, fetch: true }}
          done={done}
          icon={CloudDownload}
        >
          {t.fetchAndSync}
        </Action>
        <Action<typeof worktrees.syncWorktree>
          operation="sync_worktree"
          input={{ ...target, fetch: true, rebase: true }}
          done={done}
        >
          {t.fetchAndRebase}
        </Action>
      </div>
    </Section>
  );
}
