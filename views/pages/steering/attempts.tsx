import { Check, Eye, Undo2 } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type { previewWorktree } from "../../../src/features/servers/index.ts";
import type * as steering from "../../../src/features/steering/index.ts";
import { Action, ActionForm, undoWith } from "../../components/actions.tsx";
import { Badge, Callout, Field, type Html, type Localized, Section, Status, Tabs } from "../../components/basics.tsx";
import { Message } from "../../components/message.tsx";
import { runTexts } from "../../i18n/runs.ts";
import { steeringTexts } from "../../i18n/steering.ts";
import { worktreeTexts } from "../../i18n/worktrees.ts";
import { projectLink, worktreeLink } from "../../links.ts";
import { AgentStatus, formatSpending } from "../agents/parts.tsx";
import { SANDBOX, type Side } from "../compare.tsx";
import { RECEIPT_TONES } from "../runs/parts.tsx";
import { Counts, FileCard, type ShownFile } from "../worktrees/diff.tsx";
import { GoalBadge } from "./goal.tsx";

type Group = OutputOf<typeof steering.compareAttempts>;

interface InProject extends Localized {
  projectId: string;
}

interface ComparisonProps extends InProject {
  group: Group;
  /** For each attempt, in their order. */
  patches: ShownFile[][];
  sides: (Side | undefined)[];
}

type ColumnProps = ComparisonProps & { attempt: steering.AttemptView; path: string; shown: ShownFile[]; side?: Side };

function Keep({ locale, projectId, group, attempt, path }: ColumnProps): Html | null {
  const t = locale.texts(steeringTexts);
  const others = group.attempts.filter((other) => other.path && other !== attempt).map(({ branch }) => branch);
  if (others.length === 0) return null;
  return (
    <Action<typeof steering.keepAttempt>
      operation="keep_attempt"
      input={{ projectId, worktreePath: path }}
      icon={Check}
      confirm={t.confirmKeep(attempt.branch, others.join(", "))}
      done={t.kept(attempt.branch)}
      undo={undoWith<typeof steering.restoreAttempts>(
        "restore_attempts",
        { projectId, name: group.groupId },
        t.restored,
      )}
    >
      {t.keep}
    </Action>
  );
}

function Preview({ locale, projectId, attempt, path, side }: ColumnProps & { side: Side }): Html {
  const t = locale.texts(steeringTexts);
  const { state, url, failure, forbidsFrames } = side;
  if (forbidsFrames) return <p class="muted">{t.noFrames}</p>;
  if (state === "running") return <iframe src={url} title={t.preview(attempt.branch)} sandbox={SANDBOX} />;
  return (
    <div class="row wrap">
      <Action<typeof previewWorktree>
        operation="preview_worktree"
        input={{ projectId, worktreePath: path }}
        icon={Eye}
        disabled={state === "starting"}
        done={t.previewStarted}
      >
        {t.showPreview}
      </Action>
      {failure && <span class="toned bad">{failure}</span>}
    </div>
  );
}

function Work(props: ColumnProps): Html {
  const { locale, projectId, attempt, path, shown, side } = props;
  const t = locale.texts(steeringTexts);
  const { agent, goal, problem, diff, receipts = [], previews } = attempt;
  return (
    <>
      <div class="card attempt-facts">
        <div class="row wrap">
          <h3 class="grow">
            <a href={worktreeLink(projectId, path, "agent")}>{attempt.branch}</a>
          </h3>
          <Keep {...props} />
        </div>
        <div class="row wrap">
          {agent?.type ?? attempt.type}
          {agent && <AgentStatus locale={locale} state={agent.state} />}
          {goal && <GoalBadge locale={locale} goal={goal} />}
        </div>
        {problem && (
          <Callout tone="bad">
            <Message locale={locale} text={problem} />
          </Callout>
        )}
        <p>
          <span class="muted">{t.cost}:</span> {(agent && formatSpending(locale, agent)) || t.unknown}
        </p>
        {receipts.map(({ preset, state }) => (
          <a class="row" href={worktreeLink(projectId, path, "runs")}>
            <span class="mono">{preset}</span>
            <Status tone={RECEIPT_TONES[state]}>{locale.texts(runTexts).states[state]}</Status>
          </a>
        ))}
        {previews.map(({ project, previewUrl }) => (
          <a class="url" href={previewUrl} target="_blank" rel="noreferrer">
            {t.preview(project)}
          </a>
        ))}
        {diff && (
          <a class="row" href={worktreeLink(projectId, path, "diff")} title={t.wholeDiff}>
            <span class="url">{locale.texts(worktreeTexts).files(diff.fileCount)}</span>
            <Counts {...diff} />
          </a>
        )}
      </div>
      <div class="stack">
        {side && <Preview {...props} side={side} />}
        {shown.map((one) => (
          <FileCard
            {...one}
            locale={locale}
            idPrefix={`attempt-${attempt.number}`}
            href={worktreeLink(projectId, path, "diff", { file: one.file.path })}
          />
        ))}
      </div>
    </>
  );
}

export function AttemptComparison(props: ComparisonProps): Html {
  const { locale, projectId, group, patches, sides } = props;
  const t = locale.texts(steeringTexts);
  return (
    <section id="attempts" class="stack" aria-labelledby="attempts-name">
      <div class="row wrap">
        <h2 id="attempts-name" class="grow">
          {group.name}
        </h2>
        {group.attempts.some(({ removalId }) => removalId) && (
          <Action<typeof steering.restoreAttempts>
            operation="restore_attempts"
            input={{ projectId, name: group.groupId }}
            icon={Undo2}
            done={t.restored}
          >
            {t.restore}
          </Action>
        )}
      </div>
      <p class="muted attempt-task">{group.task}</p>
      <div class="attempt-columns">
        {group.attempts.map((attempt, index) => (
          <div id={`attempt-${attempt.number}`} class="attempt">
            {attempt.path ? (
              <Work {...props} attempt={attempt} path={attempt.path} shown={patches[index] ?? []} side={sides[index]} />
            ) : (
              <div class="card attempt-facts">
                <h3>{attempt.branch}</h3>
                <p>
                  <Badge>{t.removed}</Badge>
                </p>
              </div>
            )}
          </div>
        ))}
      </div>
    </section>
  );
}

type GroupsProps = InProject & OutputOf<typeof steering.listAttemptGroups> & { current?: string };

export function AttemptGroups({ locale, projectId, groups, current }: GroupsProps): Html {
  const tabs = groups.map(({ groupId, name }) => ({
    label: name,
    href: projectLink(projectId, "attempts", { group: groupId }),
    current: groupId === current,
  }));
  return <Tabs label={locale.texts(steeringTexts).tasks} tabs={tabs} />;
}

export function StartAttempts({ locale, projectId, types }: InProject & { types: string[] }): Html {
  const t = locale.texts(steeringTexts);
  return (
    <Section id="start-attempts" title={t.startTitle} body={types.length > 0 ? t.startBody : t.noTypes}>
      {types.length > 0 && (
        <ActionForm<typeof steering.startTask>
          operation="start_task"
          input={{ projectId }}
          done={t.started}
          next={projectLink(projectId, "attempts")}
          reset
        >
          <Field label={t.name}>
            <input name="name" required autocomplete="off" />
          </Field>
          <Field label={t.task}>
            <textarea name="prompt" rows={4} required />
          </Field>
          <Field label={t.count}>
            <input name="attempts" type="number" min={2} max={10} value="3" required />
          </Field>
          <Field label={t.types}>
            <select name="types" multiple size={Math.min(types.length, 5)}>
              {types.map((type) => (
                <option>{type}</option>
              ))}
            </select>
          </Field>
          <Field label={t.until}>
            <input name="until" autocomplete="off" />
          </Field>
          <Field label={t.maxTurns}>
            <input name="maxTurns" type="number" min={1} max={50} />
          </Field>
          <Field label={t.maxCost}>
            <input name="maxCostUsd" type="number" min={0.01} step="any" />
          </Field>
          <div class="row">
            <button type="submit" class="button primary">
              {t.start}
            </button>
          </div>
        </ActionForm>
      )}
    </Section>
  );
}
