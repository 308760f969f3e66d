import { GitBranchPlus, ScrollText } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type * as worktrees from "../../../src/features/worktrees/index.ts";
import type { LogMatches } from "../../../src/system/log-search.ts";
import { Action, ActionForm } from "../../components/actions.tsx";
import { Empty, Field, type Html, Icon, type Localized, Menu, PageHeader, WithCode } from "../../components/basics.tsx";
import { LogView } from "../../components/log.tsx";
import { serverTexts } from "../../i18n/servers.ts";
import { worktreeTexts } from "../../i18n/worktrees.ts";
import { link, projectLink, worktreeLink, worktreeName } from "../../links.ts";
import { currentReader } from "../../reader.ts";

interface ProjectProps extends Localized {
  projectId: string;
}

interface NameFieldProps {
  label: string;
  name: string;
  maxlength: number;
  placeholder: string;
  required?: boolean;
}

function NameField({ label, ...input }: NameFieldProps): Html {
  return (
    <Field label={label}>
      <input {...input} class="mono" autocomplete="off" spellcheck={false} />
    </Field>
  );
}

function StartForm({ locale, projectId }: ProjectProps): Html {
  const t = locale.texts(worktreeTexts);
  return (
    <ActionForm<typeof worktrees.createWorktree>
      id="new-worktree"
      operation="create_worktree"
      input={{ projectId }}
      done={t.created}
      next={`${link("worktree", { project: projectId })}&worktree={path}`}
      reset
    >
      <NameField label={t.name} name="name" maxlength={200} placeholder="add-login" required />
      <NameField label={t.base} name="base" maxlength={300} placeholder={t.baseDefault} />
      <NameField label={t.folder} name="dir" maxlength={4096} placeholder={t.folderDefault} />
      <div class="choices">
        <input type="hidden" name="setup" value="false" />
        <label class="row">
          <input type="checkbox" name="setup" checked />
          {t.runSetup}
        </label>
        <label class="row">
          <input type="checkbox" name="carry" />
          {t.carry}
        </label>
      </div>
      <button type="submit" class="button primary">
        {t.create}
      </button>
    </ActionForm>
  );
}

/** For the board's toolbar. */
export function NewWorktree(props: ProjectProps): Html | null {
  if (!currentReader().mayCall("create_worktree")) return null;
  const t = props.locale.texts(worktreeTexts);
  const trigger = (
    <>
      <Icon svg={GitBranchPlus} />
      {t.newWorktree}
    </>
  );
  return (
    <Menu label={t.newWorktree} trigger={trigger}>
      <StartForm {...props} />
    </Menu>
  );
}

export function NewWorktreePage({ name, ...props }: ProjectProps & { name: string }): Html {
  const t = props.locale.texts(worktreeTexts);
  const meta = (
    <a class="link" href={projectLink(props.projectId)}>
      {name}
    </a>
  );
  return (
    <>
      <PageHeader title={t.newWorktree} meta={meta} />
      <div class="card section">
        <p class="muted">
          <WithCode text={t.newBody} />
        </p>
        <StartForm {...props} />
      </div>
    </>
  );
}

export function SetupPage({
  locale,
  projectId,
  log,
  matches,
}: ProjectProps & { log: OutputOf<typeof worktrees.getSetupLog>; matches?: LogMatches }): Html {
  const t = locale.texts(worktreeTexts);
  const name = worktreeName(log);
  const meta = (
    <>
      <a class="link" href={worktreeLink(projectId, log.path)}>
        {name}
      </a>
      <span>{log.setup && log.setup !== "done" ? t.setupStates[log.setup] : log.setup && t.setUpDone(name)}</span>
    </>
  );
  return (
    <>
      <PageHeader title={t.setupLog} meta={meta}>
        <Action<typeof worktrees.setUpWorktree>
          operation="set_up_worktree"
          input={{ projectId, worktreePath: log.path }}
          done={t.setUpDone(name)}
          disabled={log.setup === "running"}
          look="primary"
        >
          {t.setUp}
        </Action>
      </PageHeader>
      {log.lines.length > 0 ? (
        <LogView locale={locale} id="setup-log" label={t.setupLog} lines={log.lines} isPartial matches={matches} />
      ) : (
        <Empty icon={ScrollText} title={locale.texts(serverTexts).noOutput} />
      )}
    </>
  );
}
