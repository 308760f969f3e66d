import { ArchiveRestore, FolderX, GitMerge, History, Trash2, Undo2 } from "lucide-static";
import type * as worktrees from "../../../src/features/worktrees/index.ts";
import { Action, undoWith } from "../../components/actions.tsx";
import { Badge, type Html, Icon, isReader, type Localized, Menu, personName, Time } from "../../components/basics.tsx";
import { Message } from "../../components/message.tsx";
import { common } from "../../i18n/common.ts";
import { worktreeTexts } from "../../i18n/worktrees.ts";
import { worktreeName } from "../../links.ts";
import { undoRemoval } from "./actions.tsx";

interface ProjectProps extends Localized {
  projectId: string;
}

function PrunableItem({ locale, projectId, worktree }: ProjectProps & { worktree: worktrees.Prunable }): Html {
  const t = locale.texts(worktreeTexts);
  const { path, reason, bytes, blocked } = worktree;
  const name = worktreeName(worktree);
  return (
    <li id={`prunable-${encodeURIComponent(path)}`}>
      <Icon svg={reason === "merged" ? GitMerge : FolderX} />
      <div class="grow">
        <div class="row wrap">
          <span class="name">{name}</span>
          <Badge tone={reason === "merged" ? "good" : "bad"}>{t.reasons[reason]}</Badge>
        </div>
        <small class={blocked ? "toned warn" : "muted"}>
          {blocked ? <Message locale={locale} text={blocked} /> : path}
        </small>
      </div>
      <span class="muted">{locale.bytes(bytes)}</span>
      <Action<typeof worktrees.pruneWorktrees>
        operation="prune_worktrees"
        input={{ projectId, paths: [path] }}
        confirm={t.confirmPrune(name)}
        done={t.pruned}
        undo={undoRemoval(locale, projectId, name)}
        disabled={Boolean(blocked)}
      >
        {t.remove}
      </Action>
    </li>
  );
}

export function Prunable({ candidates, ...project }: ProjectProps & { candidates: worktrees.Prunable[] }): Html {
  const { locale, projectId } = project;
  const t = locale.texts(worktreeTexts);
  const free = candidates.filter(({ blocked }) => !blocked);
  return (
    <section id="prunable" class="group">
      <div class="row wrap">
        <h2 class="grow">{t.prunable}</h2>
        {free.length > 1 && (
          <Action<typeof worktrees.pruneWorktrees>
            operation="prune_worktrees"
            input={{ projectId, paths: free.map(({ path }) => path) }}
            confirm={t.confirmPrune(free.map(worktreeName).join(", "))}
            done={t.pruned}
            undo={undoWith<typeof worktrees.restoreWorktrees>(
              "restore_worktrees",
              { projectId, names: "{removalIds}" },
              t.allRestored,
            )}
            icon={Trash2}
          >
            {t.pruneAll(free.length, locale.bytes(free.reduce((sum, { bytes }) => sum + bytes, 0)))}
          </Action>
        )}
      </div>
      <ul class="card task-list">
        {candidates.length === 0 && <li class="muted">{t.nothingToPrune}</li>}
        {candidates.map((worktree) => (
          <PrunableItem {...project} worktree={worktree} />
        ))}
      </ul>
    </section>
  );
}

function PruneBranches({ locale, projectId, names }: ProjectProps & { names: string[] }): Html {
  const t = locale.texts(worktreeTexts);
  const [only] = names.length === 1 ? names : [];
  return (
    <Action<typeof worktrees.pruneWorktrees>
      operation="prune_worktrees"
      input={{ projectId, paths: [], branches: names }}
      confirm={t.confirmPrune(names.join(", "))}
      done={t.pruned}
      undo={undoWith<typeof worktrees.restoreWorktrees>(
        "restore_worktrees",
        { projectId, names: "{removalIds}" },
        only ? t.restored(only) : t.allRestored,
      )}
    >
      {only ? t.remove : t.pruneBranches(names.length)}
    </Action>
  );
}

export function MergedBranches({ branches, ...project }: ProjectProps & { branches: worktrees.MergedBranch[] }): Html {
  const names = branches.map(({ branch }) => branch);
  return (
    <section id="merged-branches" class="group" hidden={names.length === 0}>
      <div class="row wrap">
        <h2 class="grow">{project.locale.texts(worktreeTexts).mergedBranches}</h2>
        {names.length > 1 && <PruneBranches {...project} names={names} />}
      </div>
      <ul class="card task-list">
        {branches.map(({ branch: name, head }) => (
          <li id={`merged-branch-${encodeURIComponent(name)}`}>
            <Icon svg={GitMerge} />
            <div class="grow">
              <span class="name">{name}</span>
              <small class="muted">{head.slice(0, 7)}</small>
            </div>
            <PruneBranches {...project} names={[name]} />
          </li>
        ))}
      </ul>
    </section>
  );
}

function RemovedItem({ locale, projectId, removal }: ProjectProps & { removal: worktrees.RemovalView }): Html {
  const t = locale.texts(worktreeTexts);
  const name = worktreeName(removal);
  const input = { projectId, name: removal.removalId };
  return (
    <li id={`removed-${removal.removalId}`}>
      <Icon svg={History} />
      <div class="grow">
        <span class="name">{name}</span>
        <small class="muted">
          {!removal.path && `${t.onlyBranch} · `}
          {isReader(removal.removedBy) ? t.removedByYou : t.removedBy(personName(locale, removal.removedBy))} ·{" "}
          <Time locale={locale} at={removal.removedAt} />
        </small>
      </div>
      <Action<typeof worktrees.restoreWorktree>
        operation="restore_worktree"
        input={input}
        done={t.restored(name)}
        icon={ArchiveRestore}
      >
        {t.restore}
      </Action>
      <Menu label={locale.texts(common).more(name)}>
        <Action<typeof worktrees.forgetRemovedWorktree>
          operation="forget_removed_worktree"
          input={input}
          confirm={t.confirmForget(name)}
          icon={Trash2}
          look="danger"
        >
          {t.forget}
        </Action>
      </Menu>
    </li>
  );
}

export function Removed({ removals, ...project }: ProjectProps & { removals: worktrees.RemovalView[] }): Html {
  const t = project.locale.texts(worktreeTexts);
  return (
    <section id="removed" class="group">
      <h2>{t.removedWorktrees}</h2>
      <ul class="card task-list">
        {removals.length === 0 && <li class="muted">{t.nothingRemoved}</li>}
        {removals.map((removal) => (
          <RemovedItem {...project} removal={removal} />
        ))}
      </ul>
    </section>
  );
}

function MergedItem({ locale, projectId, merge }: ProjectProps & { merge: worktrees.MergeView }): Html {
  const t = locale.texts(worktreeTexts);
  const name = worktreeName(merge);
  return (
    <li id={`merge-${merge.mergeId}`}>
      <Icon svg={GitMerge} />
      <div class="grow">
        <span class="name">{name}</span>
        <small class="muted">
          {t.mergedAt(merge.into, merge.commit.slice(0, 7))} · <Time locale={locale} at={merge.mergedAt} />
        </small>
      </div>
      <Action<typeof worktrees.unmergeWorktree>
        operation="unmerge_worktree"
        input={{ projectId, name: merge.mergeId }}
        confirm={t.confirmUnmerge(name, merge.into)}
        done={t.unmerged(name)}
        icon={Undo2}
      >
        {t.unmerge}
      </Action>
    </li>
  );
}

export function Merges({ merges, ...project }: ProjectProps & { merges: worktrees.MergeView[] }): Html {
  const t = project.locale.texts(worktreeTexts);
  return (
    <section id="merges" class="group">
      <h2>{t.recentMerges}</h2>
      <ul class="card task-list">
        {merges.length === 0 && <li class="muted">{t.nothingMerged}</li>}
        {merges.map((merge) => (
          <MergedItem {...project} merge={merge} />
        ))}
      </ul>
    </section>
  );
}
