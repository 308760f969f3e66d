import { FileDiff, GitCommitHorizontal } from "lucide-static";
import type parseDiff from "parse-diff";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type { CommentView } from "../../../src/features/steering/index.ts";
import type { ChangedFile, ReviewedCommit, reviewWorktree } from "../../../src/features/worktrees/index.ts";
import { Badge, Callout, Empty, type Html, Icon, type Localized, Time, WithCode } from "../../components/basics.tsx";
import { steeringTexts } from "../../i18n/steering.ts";
import { worktreeTexts } from "../../i18n/worktrees.ts";
import { worktreeLink } from "../../links.ts";
import { currentReader } from "../../reader.ts";
import { type TaskProps, TrustAction } from "./actions.tsx";

export type ShownChanges = Pick<
  OutputOf<typeof reviewWorktree>,
  "files" | "fileCount" | "additions" | "deletions" | "omitted" | "base" | "dirty" | "snapshot"
>;

export interface ShownFile {
  file: ChangedFile;
  /** Unset when the page has no room for them. */
  chunks?: parseDiff.Chunk[];
  linesLeftOut: number;
}

const MAX_LISTED_FILES = 1_000;
const MAX_LINE_LENGTH = 1_000;
const STATUS_TONES = { added: "good", deleted: "bad", renamed: "accent", modified: "warn" } as const;

export function Counts({ additions, deletions }: Pick<ChangedFile, "additions" | "deletions">): Html {
  return (
    <span class="diff-counts">
      {additions > 0 && <span class="toned good">+{additions}</span>}
      {deletions > 0 && <span class="toned bad">−{deletions}</span>}
    </span>
  );
}

/** Shows the characters that reorder or hide text, with which code can read differently than it runs. */
function revealHiddenCharacters(text: string): string {
  const line = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text.replace(/\r$/, "");
  return line.replace(
    /[\u202a-\u202e\u2066-\u2069]|(?!\t)\p{Cc}/gu,
    (hidden) => `⟨U+${hidden.charCodeAt(0).toString(16).padStart(4, "0")}⟩`,
  );
}

interface LineProps extends Localized {
  change: parseDiff.Change;
  /** Of its file. Unset where lines take no comments. */
  comments?: CommentView[];
  isFirst: boolean;
}

function Line({ locale, change, comments, isFirst }: LineProps): Html {
  if (change.content.startsWith("\\")) return <div class="diff-note">{change.content}</div>;
  const [before, after] =
    change.type === "normal" ? [change.ln1, change.ln2] : change.type === "add" ? [undefined, change.ln] : [change.ln];
  const [side, line = 0] = after ? ["new", after] : ["old", before];
  const text = revealHiddenCharacters(change.content);
  // A comment on a line that has since changed is only in the list above the diff.
  const here = comments?.filter(
    (one) => one.side === side && one.line === line && one.quote.slice(1) === text.slice(1),
  );
  return (
    <>
      <div class={`diff-line ${change.type}`} data-before={before} data-after={after}>
        {comments && currentReader().mayCall("add_review_comment") && (
          <button
            type="button"
            data-comment-on=""
            tabindex={isFirst ? 0 : -1}
            aria-label={locale.texts(steeringTexts).commentOn(line)}
          />
        )}
        <code>{text}</code>
      </div>
      {here?.map((comment) => (
        <div class="diff-comment comment-text">
          {comment.author && <strong>{comment.author}: </strong>}
          {comment.text}
        </div>
      ))}
    </>
  );
}

type FileCardProps = Localized & ShownFile & Pick<LineProps, "comments"> & { href: string; idPrefix?: string };

export function FileCard({
  locale,
  href,
  file,
  chunks,
  linesLeftOut,
  comments,
  idPrefix = "diff",
}: FileCardProps): Html {
  const t = locale.texts(worktreeTexts);
  return (
    <details id={`${idPrefix}-${encodeURIComponent(file.path)}`} class="card diff-file" data-path={file.path} open>
      <summary>
        <span class="mono grow">{file.from ? `${file.from} → ${file.path}` : file.path}</span>
        {file.status !== "modified" && <Badge tone={STATUS_TONES[file.status]}>{t.status[file.status]}</Badge>}
        {file.mode && (
          <Badge tone="warn">
            {file.mode.from && `${t.modes[file.mode.from]} → `}
            {t.modes[file.mode.to]}
          </Badge>
        )}
        <Counts {...file} />
      </summary>
      {chunks?.map(({ content, changes }) => (
        <>
          <div class="diff-note">{revealHiddenCharacters(content)}</div>
          {changes.map((change) => (
            <Line {...{ locale, change, comments }} isFirst={change === chunks[0]?.changes[0]} />
          ))}
        </>
      ))}
      {chunks?.length === 0 && <p class="muted">{file.binary ? t.binary : t.noLines}</p>}
      {linesLeftOut > 0 && (
        <p class="muted">
          <WithCode text={t.moreLines(linesLeftOut)} />
        </p>
      )}
      {!chunks && (
        <p>
          <a class="url" href={href}>
            {t.showFile}
          </a>
        </p>
      )}
    </details>
  );
}

interface DiffProps extends TaskProps {
  review: ShownChanges;
  isSinceReview: boolean;
  /** Those that have not been sent. */
  comments: CommentView[];
  shown: ShownFile[];
  /** The one file that is shown, if the reader chose one. */
  chosen?: string;
}

function fileLink({ projectId, worktree, isSinceReview }: DiffProps, file?: string): string {
  return worktreeLink(projectId, worktree.path, "diff", { since: isSinceReview ? "review" : undefined, file });
}

function FileList(props: DiffProps): Html {
  const { locale, review, chosen } = props;
  const t = locale.texts(worktreeTexts);
  return (
    <nav id="diff-files" class="card diff-files" aria-label={t.changedFiles}>
      <a href={fileLink(props)} aria-current={chosen ? undefined : "true"}>
        <span class="grow name">{t.allFiles}</span>
        <Counts {...review} />
      </a>
      {review.files.slice(0, MAX_LISTED_FILES).map((file) => {
        const slash = file.path.lastIndexOf("/");
        return (
          <a
            href={fileLink(props, file.path)}
            aria-current={file.path === chosen ? "true" : undefined}
            title={`${t.status[file.status]}: ${file.path}`}
          >
            <span class={`status ${STATUS_TONES[file.status]}`} />
            <span class="grow truncate">
              {file.path.slice(slash + 1)} <small class="muted">{file.path.slice(0, Math.max(slash, 0))}</small>
            </span>
            <Counts {...file} />
          </a>
        );
      })}
      {review.fileCount > MAX_LISTED_FILES && <p class="muted">{t.moreFiles(review.fileCount - MAX_LISTED_FILES)}</p>}
    </nav>
  );
}

export function UntrustedNotice(task: TaskProps): Html {
  return (
    <Callout tone="warn">
      <span>{task.locale.texts(worktreeTexts).untrustedBody}</span>
      <TrustAction {...task} />
    </Callout>
  );
}

export function Diff(props: DiffProps): Html {
  const { locale, worktree, review, shown, chosen, comments, isSinceReview } = props;
  const { sinceReview, howToComment } = locale.texts(steeringTexts);
  const t = locale.texts(worktreeTexts);
  const hidden = chosen ? 0 : review.fileCount - shown.length;
  return (
    <>
      {worktree.untrusted && <UntrustedNotice {...props} />}
      {review.omitted.map(({ path, reason }) => (
        <Callout tone="warn">{t.notShown(path, reason)}</Callout>
      ))}
      {review.fileCount === 0 ? (
        !isSinceReview && <Empty icon={FileDiff} title={t.noChanges} body={t.noChangesBody} />
      ) : (
        <>
          <div class="row wrap muted">
            {t.files(review.fileCount)} {isSinceReview ? sinceReview : review.base && t.since(review.base)}
            {review.dirty && <Badge tone="warn">{t.withUncommitted}</Badge>}
            {currentReader().mayCall("add_review_comment") && <small>{howToComment}</small>}
          </div>
          <div id="diff" class="diff">
            <FileList {...props} />
            <div id="diff-cards" class="stack">
              {shown.map((one) => (
                <FileCard
                  {...one}
                  locale={locale}
                  href={fileLink(props, one.file.path)}
                  comments={comments.filter(({ path }) => path === one.file.path)}
                />
              ))}
              {hidden > 0 && <p class="muted">{t.moreFiles(hidden)}</p>}
            </div>
          </div>
        </>
      )}
    </>
  );
}

export function Commits({ locale, commits }: Localized & { commits: ReviewedCommit[] }): Html {
  const t = locale.texts(worktreeTexts);
  if (commits.length === 0) return <Empty icon={GitCommitHorizontal} title={t.noCommits} body={t.noCommitsBody} />;
  return (
    <ol class="card task-list">
      {commits.map(({ id, subject, author, at }) => (
        <li id={`commit-${id}`}>
          <Icon svg={GitCommitHorizontal} />
          <div class="grow">
            <span class="name">{subject}</span>
            <small class="muted">
              {author} · <Time locale={locale} at={at} />
            </small>
          </div>
          <code class="muted" title={id}>
            {id.slice(0, 7)}
          </code>
        </li>
      ))}
    </ol>
  );
}
