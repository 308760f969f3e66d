import { Send } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type * as steering from "../../../src/features/steering/index.ts";
import { Action, ActionForm } from "../../components/actions.tsx";
import { Field, type Html, type Localized, Time } from "../../components/basics.tsx";
import { common } from "../../i18n/common.ts";
import { roleTexts } from "../../i18n/roles.ts";
import { steeringTexts } from "../../i18n/steering.ts";
import { worktreeLink } from "../../links.ts";
import { currentReader } from "../../reader.ts";

type Comments = OutputOf<typeof steering.getReview>;

interface ReviewProps extends Localized {
  projectId: string;
  worktreePath: string;
}

function Comment({ comment }: { comment: steering.CommentView }): Html {
  return (
    <div class="grow">
      <small class="mono muted truncate">
        {comment.author && `${comment.author} · `}
        {comment.path}:{comment.line} {comment.quote}
      </small>
      <p class="comment-text">{comment.text}</p>
    </div>
  );
}

/** The script fills in the line that was picked. */
function CommentDialog({ locale, projectId, worktreePath }: ReviewProps): Html {
  const t = locale.texts(steeringTexts);
  return (
    <dialog id="comment-dialog" aria-labelledby="comment-place" hx-morph-skip="">
      <ActionForm<typeof steering.addReviewComment>
        operation="add_review_comment"
        input={{ projectId, worktreePath }}
        done={t.added}
        reset
      >
        <p id="comment-place" class="mono comment-text" />
        {["path", "side", "line", "quote"].map((name) => (
          <input type="hidden" name={name} />
        ))}
        <Field label={t.comment}>
          <textarea name="text" rows={4} required />
        </Field>
        <div class="toolbar">
          <button type="submit" class="button primary" aria-keyshortcuts="Control+Enter Meta+Enter">
            {t.addComment}
          </button>
          <button type="button" class="button" data-close-comment="">
            {locale.texts(common).cancel}
          </button>
        </div>
      </ActionForm>
    </dialog>
  );
}

interface PanelProps extends ReviewProps, Comments {
  /** Of the diff on this page. */
  snapshot: string;
  isSinceReview: boolean;
}

function LastReview({ locale, projectId, worktreePath, last, isSinceReview }: PanelProps): Html | null {
  const t = locale.texts(steeringTexts);
  if (!last) return null;
  const href = worktreeLink(projectId, worktreePath, "diff", { since: isSinceReview ? undefined : "review" });
  return (
    <section id="last-review" class="card review-panel">
      <div class="row wrap">
        <h2>{t.lastReview}</h2>
        <span class="grow muted">
          <Time locale={locale} at={last.sentAt} />
          {(last.isPending || last.files.length === 0) && ` · ${last.isPending ? t.pending : t.unchanged}`}
        </span>
        {(isSinceReview || last.files.length > 0) && (
          <a class={isSinceReview || last.isPending ? "button" : "button primary"} href={href}>
            {isSinceReview ? t.showAll : t.showSince(last.files.length)}
          </a>
        )}
      </div>
      {isSinceReview && last.comments.map((comment) => <Comment comment={comment} />)}
    </section>
  );
}

function UnsentComments({ locale, projectId, worktreePath, unsent, snapshot }: PanelProps): Html {
  const t = locale.texts(steeringTexts);
  const reader = currentReader();
  const isOwn = ({ accountId }: steering.CommentView): boolean => accountId === (reader.accountId ?? null);
  const others = unsent.filter((comment) => !isOwn(comment));
  const names = [...new Set(others.map(({ author }) => author ?? locale.texts(roleTexts).owner))];
  const maySend = reader.mayCall("send_review");
  return (
    <section id="unsent-comments" class="card review-panel">
      <div class="row wrap">
        <h2 class="grow">{others.length === 0 ? t.yourReview : locale.texts(roleTexts).comments}</h2>
        <Action<typeof steering.sendReview>
          operation="send_review"
          input={{ projectId, worktreePath, snapshot, commentIds: unsent.map(({ id }) => id) }}
          confirm={others.length > 0 ? locale.texts(roleTexts).confirmSend(others.length, names.join(", ")) : undefined}
          icon={Send}
          look="primary"
          done={t.sent}
        >
          {t.send(unsent.length)}
        </Action>
      </div>
      {!maySend && <p class="muted">{locale.texts(roleTexts).waitsForOperator}</p>}
      {unsent.map((comment) => (
        <div id={`comment-${comment.id}`} class="row">
          <Comment comment={comment} />
          {(maySend || isOwn(comment)) && (
            <Action<typeof steering.deleteReviewComment>
              operation="delete_review_comment"
              input={{ id: comment.id }}
              look="quiet"
              done={t.deleted}
            >
              {t.deleteComment}
            </Action>
          )}
        </div>
      ))}
    </section>
  );
}

export function ReviewPanel(props: PanelProps): Html {
  return (
    <>
      <LastReview {...props} />
      {props.unsent.length > 0 && <UnsentComments {...props} />}
      <CommentDialog {...props} />
    </>
  );
}
