import { History, Undo2 } from "lucide-static";
import type { OutputOf } from "../../src/core/operations/operation.ts";
import type { getNoteVersion, listNoteVersions, restoreNoteVersion } from "../../src/features/context/index.ts";
import { Action } from "../components/actions.tsx";
import { Badge, Empty, type Html, type Localized, Time } from "../components/basics.tsx";
import { Markdown } from "../components/markdown.tsx";
import { contextTexts } from "../i18n/context.ts";
import { type NoteTarget, noteLink } from "./context.tsx";

interface HistoryProps extends Localized, OutputOf<typeof listNoteVersions> {
  target: NoteTarget;
}

export function NoteHistory({ locale, target, branch, versions }: HistoryProps): Html {
  const t = locale.texts(contextTexts);
  const back = (
    <a class="button" href={noteLink(target)}>
      {t.showNote}
    </a>
  );
  if (versions.length === 0) {
    return (
      <Empty icon={History} title={t.noVersions}>
        {back}
      </Empty>
    );
  }
  return (
    <>
      <div class="toolbar">{back}</div>
      <table id="branch-note-history" class="card table">
        <thead>
          <tr>
            <th class="wide">{t.earlierVersion}</th>
            <th>{t.savedAt}</th>
          </tr>
        </thead>
        <tbody>
          {versions.map(({ version, updatedAt, draft, preview, author }) => (
            <tr id={`version-${version}`}>
              <td>
                <div class="row">
                  <a class="name truncate" href={noteLink(target, { branch, version })}>
                    {preview || version}
                  </a>
                  {draft && <Badge>{t.draft}</Badge>}
                </div>
              </td>
              <td class="muted">
                <Time locale={locale} at={updatedAt} />
                {author && ` · ${author}`}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

interface EarlierNoteProps extends Localized {
  target: NoteTarget;
  earlier: OutputOf<typeof getNoteVersion>;
  presentVersion: string;
}

export function EarlierNote({ locale, target, earlier, presentVersion }: EarlierNoteProps): Html {
  const t = locale.texts(contextTexts);
  const { branch, version, updatedAt, draft, content, author } = earlier;
  return (
    <section class="card section" id="earlier-branch-note" aria-label={t.earlierVersion}>
      <div class="row wrap">
        <Badge tone="warn">{draft ? t.draft : t.earlierVersion}</Badge>
        <span class="muted">
          <Time locale={locale} at={updatedAt} />
          {author && ` · ${author}`}
        </span>
        <span class="grow" />
        <a class="button quiet" href={noteLink(target, { branch, history: "1" })}>
          {t.history}
        </a>
        <Action<typeof restoreNoteVersion>
          operation="restore_branch_note"
          input={{ ...target, branch, version, baseVersion: presentVersion }}
          asFirstSeen="restore-note"
          done={t.restored}
          next={noteLink(target)}
          icon={Undo2}
        >
          {t.restore}
        </Action>
      </div>
      <Markdown text={content} />
    </section>
  );
}
