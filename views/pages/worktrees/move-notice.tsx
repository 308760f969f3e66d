import type { WorktreeRow } from "../../../src/features/worktrees/index.ts";
import type { Html, Localized } from "../../components/basics.tsx";
import { Advice } from "../../components/failure.tsx";
import { Message } from "../../components/message.tsx";
import { worktreeTexts } from "../../i18n/worktrees.ts";
import { worktreeName } from "../../links.ts";

/** What is left to do for a child whose parent has landed on the remote. */
function NextStep({ locale, worktree }: Localized & { worktree: WorktreeRow }): Html | null {
  const t = locale.texts(worktreeTexts);
  const { moveObstacle: obstacle, moveUnpushed, base } = worktree;
  const names = [worktreeName(worktree), base ?? ""] as const;
  if (moveUnpushed) return <p class="muted">{t.moveUnpushed(...names)}</p>;
  if (!obstacle) return null;
  return (
    <div class="failure">
      <p>
        {t.notMoved(...names)} <Message locale={locale} text={obstacle.message} />
      </p>
      <Advice locale={locale} error={obstacle} />
    </div>
  );
}

export function MoveNotice({ locale, worktree }: Localized & { worktree: WorktreeRow }): Html {
  return (
    <>
      <NextStep locale={locale} worktree={worktree} />
      {worktree.keptCopies?.map((copy) => (
        <div class="failure">
          <p>
            {locale.texts(worktreeTexts).keptCopy} <code>{copy}</code>
          </p>
        </div>
      ))}
    </>
  );
}
