import { Lightbulb, NotebookPen, Pencil, Unlink } from "lucide-static";
import type { OutputOf } from "../../src/core/operation.ts";
import type { getBranchNote, promoteBranchContext, saveBranchContext } from "../../src/features/context/index.ts";
import { Action, ActionForm } from "../components/actions.tsx";
import { Badge, Empty, Field, type Html, Icon, type Localized, Time, WithCode } from "../components/basics.tsx";
import { Markdown } from "../components/markdown.tsx";
import { common } from "../i18n/common.ts";
import { contextTexts } from "../i18n/context.ts";
import { worktreeLink } from "../links.ts";

interface NoteProps extends Localized, OutputOf<typeof getBranchNote> {
  target: { projectId: string; worktreePath: string };
}

function noteLink({ projectId, worktreePath }: NoteProps["target"], edit?: "1"): string {
  return worktreeLink(projectId, worktreePath, "context", { edit });
}

export function NoBranch({ locale }: Localized): Html {
  const t = locale.texts(contextTexts);
  return <Empty icon={Unlink} title={t.detached} body={t.detachedBody} command="git switch -c NAME" />;
}

export function NoteView({ locale, target, note }: NoteProps): Html {
  const t = locale.texts(contextTexts);
  if (!note) {
    return (
      <Empty icon={NotebookPen} title={t.none} body={t.noneBody}>
        <a class="button primary" href={noteLink(target, "1")}>
          {t.write}
        </a>
      </Empty>
    );
  }
  return (
    <section class="card section" id="branch-note" aria-label={t.context}>
      <div class="row wrap">
        <span class="muted">
          {t.savedAt} <Time locale={locale} at={note.updatedAt} />
        </span>
        {note.commitsBehind > 0 && <Badge tone="warn">{t.behind(note.commitsBehind)}</Badge>}
        <span class="grow" />
        <Action<typeof promoteBranchContext>
          operation="promote_branch_context"
          input={target}
          done={t.promoted}
          icon={Lightbulb}
          look="quiet"
        >
          {t.promote}
        </Action>
        <a class="button" href={noteLink(target, "1")}>
          <Icon svg={Pencil} />
          {t.edit}
        </a>
      </div>
      <Markdown text={note.content} />
    </section>
  );
}

export function NoteEditor({ locale, target, note, maxLength }: NoteProps): Html {
  const t = { ...locale.texts(common), ...locale.texts(contextTexts) };
  return (
    <section class="card section" id="branch-note-editor" aria-label={t.context}>
      <ActionForm<typeof saveBranchContext>
        id="branch-note-form"
        operation="save_branch_context"
        input={target}
        done={t.saved}
        next={noteLink(target)}
      >
        <Field label={t.summary}>
          {/* HTML drops a newline at the start of a text area, so it is given one to drop. */}
          <textarea id="branch-note-text" name="summary" class="mono" rows={18} maxlength={maxLength} required>
            {`\n${note?.content ?? ""}`}
          </textarea>
        </Field>
        <button type="submit" class="button primary">
          {t.save}
        </button>
        <a class="button" href={noteLink(target)}>
          {t.cancel}
        </a>
      </ActionForm>
      <p class="muted">
        <WithCode text={t.keptBody} />
      </p>
    </section>
  );
}
