import { History, Lightbulb, NotebookPen, Pencil, Unlink } from "lucide-static";
import type { OutputOf } from "../../src/core/operations/operation.ts";
import type { getBranchNote, promoteBranchContext, saveBranchContext } from "../../src/features/context/index.ts";
import { Action, ActionForm, IfAllowed } from "../components/actions.tsx";
import { Badge, Empty, Field, type Html, Icon, type Localized, Time } from "../components/basics.tsx";
import { Markdown } from "../components/markdown.tsx";
import { common } from "../i18n/common.ts";
import { contextTexts } from "../i18n/context.ts";
import { worktreeLink } from "../links.ts";

export interface NoteTarget {
  projectId: string;
  worktreePath: string;
}

interface NoteProps extends Localized, OutputOf<typeof getBranchNote> {
  target: NoteTarget;
  branch: string;
}

export function noteLink(
  { projectId, worktreePath }: NoteTarget,
  parameters?: { branch: string; edit?: "1"; history?: "1"; version?: string },
): string {
  return worktreeLink(projectId, worktreePath, "context", parameters);
}

export function NoBranch({ locale }: Localized): Html {
  const t = locale.texts(contextTexts);
  return <Empty icon={Unlink} title={t.detached} body={t.detachedBody} command="git switch -c NAME" />;
}

export function NoteView({ locale, target, branch, note, version }: NoteProps): Html {
  const t = locale.texts(contextTexts);
  const editLink = noteLink(target, { branch, edit: "1" });
  const history = (
    <a class="button quiet" href={noteLink(target, { branch, history: "1" })}>
      <Icon svg={History} />
      {t.history}
    </a>
  );
  if (!note) {
    return (
      <Empty icon={NotebookPen} title={t.none} body={t.noneBody}>
        <IfAllowed<typeof saveBranchContext> operation="save_branch_context">
          <a class="button primary" href={editLink}>
            {t.write}
          </a>
        </IfAllowed>
        {history}
      </Empty>
    );
  }
  return (
    <section class="card section" id="branch-note" aria-label={t.context}>
      <div class="row wrap">
        <span class="muted">
          {t.savedAt} <Time locale={locale} at={note.updatedAt} />
          {note.author && ` · ${note.author}`}
        </span>
        {note.commitsBehind > 0 && <Badge tone="warn">{t.behind(note.commitsBehind)}</Badge>}
        <span class="grow" />
        {history}
        <Action<typeof promoteBranchContext>
          operation="promote_branch_context"
          input={{ ...target, branch, expectedVersion: version }}
          done={t.promoted}
          icon={Lightbulb}
          look="quiet"
        >
          {t.promote}
        </Action>
        <IfAllowed<typeof saveBranchContext> operation="save_branch_context">
          <a class="button" href={editLink}>
            <Icon svg={Pencil} />
            {t.edit}
          </a>
        </IfAllowed>
      </div>
      <Markdown text={note.content} />
    </section>
  );
}

export function NoteEditor(props: NoteProps & { draftName: string }): Html {
  const { locale, target, branch, note, version, maxLength, draftName } = props;
  const t = { ...locale.texts(common), ...locale.texts(contextTexts) };
  return (
    <section class="card section" id="branch-note-editor" aria-label={t.context}>
      <ActionForm<typeof saveBranchContext>
        id={`draft-note-${target.projectId}-${encodeURIComponent(draftName)}`}
        operation="save_branch_context"
        input={target}
        done={t.saved}
        next={noteLink(target)}
        draftBegins="on-open"
      >
        <input type="hidden" name="baseVersion" value={version} data-version="" />
        <Field label={t.branch}>
          <input name="branch" class="mono" value={branch} readonly />
        </Field>
        <div class="full">
          <Field label={t.summary}>
            {/* HTML drops a newline at the start of a text area, so it is given one to drop. */}
            <textarea id="branch-note-text" name="summary" class="mono" rows={18} maxlength={maxLength} required>
              {`\n${note?.content ?? ""}`}
            </textarea>
          </Field>
        </div>
        <div class="toolbar">
          <button type="submit" class="button primary">
            {t.save}
          </button>
          <button type="submit" class="button" name="keepBoth" value="true" data-shown-if="outdated" hidden>
            {t.keepBoth}
          </button>
          <a class="button" href={noteLink(target)} data-discard="">
            {t.cancel}
          </a>
        </div>
        <div class="full stack" data-shown-if="outdated" hidden>
          <p class="callout warn">{t.outdated}</p>
          <Markdown text={note?.content ?? ""} />
        </div>
      </ActionForm>
      <p class="muted">{t.keptBody}</p>
    </section>
  );
}
