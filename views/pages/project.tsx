import type { Child } from "hono/jsx";
import { Lock, LockOpen, Power, RefreshCw, Shield, ShieldCheck } from "lucide-static";
import type { ReservationView, unlockProject } from "../../src/features/reservations/index.ts";
import type { downProject, lockProject, ProjectStatus, ServerView } from "../../src/features/servers/index.ts";
import type { setUpWorktree } from "../../src/features/worktrees/index.ts";
import { Action, ActionForm, IfAllowed } from "../components/actions.tsx";
import {
  Badge,
  Callout,
  Field,
  type Html,
  Icon,
  type Localized,
  Menu,
  PageHeader,
  type Tab,
  Tabs,
  Time,
} from "../components/basics.tsx";
import { Advice } from "../components/failure.tsx";
import { Message } from "../components/message.tsx";
import { PageLink } from "../components/page-link.tsx";
import { Holder, ProjectState, ServerUrl } from "../components/server-parts.tsx";
import { common } from "../i18n/common.ts";
import { explainError } from "../i18n/errors/index.ts";
import { remedyTexts } from "../i18n/remedies.ts";
import { serverTexts } from "../i18n/servers.ts";
import { projectLink, worktreeLink, worktreeName } from "../links.ts";
import { Restart } from "./server-attention.tsx";

export interface ProjectProps extends Localized {
  project: ProjectStatus;
}

function nameWorktree({ servers }: ProjectStatus, path: string): string {
  return worktreeName({ path, branch: servers.find(({ worktree }) => worktree === path)?.branch ?? null });
}

/** Says who holds the stable port, and on which worktree. */
export function Reserved({ locale, project, reservation }: ProjectProps & { reservation: ReservationView }): Html {
  const t = locale.texts(serverTexts);
  const { kind, holder, worktree, reason, expiresAt } = reservation;
  const name = nameWorktree(project, worktree);
  const force = kind === "claim";
  return (
    <Callout tone="warn">
      <div class="row wrap">
        <Holder locale={locale} reservation={reservation} />
        <span>
          {t.pinnedTo}{" "}
          <a class="name" href={worktreeLink(project.projectId, worktree)}>
            {name}
          </a>
        </span>
        {reason && <span class="muted">{reason}</span>}
        {expiresAt && (
          <span class="muted">
            <Time locale={locale} at={expiresAt} within={t.ends} />
          </span>
        )}
      </div>
      <Action<typeof unlockProject>
        operation="unlock_project"
        input={{ projectId: project.projectId, force, reservationId: reservation.id }}
        done={t.released}
        confirm={force ? t.forceConfirm(holder, name) : undefined}
        icon={LockOpen}
      >
        {force ? t.forceRelease : t.unlock}
      </Action>
    </Callout>
  );
}

export function ServerProblem({ locale, project, server }: ProjectProps & { server: ServerView }): Html | null {
  const t = locale.texts(serverTexts);
  const { failure, branch, restartNeeded } = server;
  if (!failure && !restartNeeded) return null;
  return (
    <Callout tone={failure ? "bad" : "warn"}>
      {failure ? (
        <div class="failure" data-failure={failure.message}>
          <strong>{explainError(locale, failure.code).title ?? t.serverFailed(branch)}</strong>
          <p>
            <Message locale={locale} text={failure.message} />
          </p>
          {failure.log.length > 0 && <pre tabindex={0}>{failure.log.join("\n")}</pre>}
          {failure.restartAt ? (
            <p class="muted">
              <Time locale={locale} at={failure.restartAt} within={t.restartsAt} />
            </p>
          ) : (
            <Advice locale={locale} error={failure} />
          )}
          <div class="remedies">
            <PageLink class="button" href={worktreeLink(project.projectId, server.worktree, "logs")}>
              {locale.texts(remedyTexts).labels.show_server_log}
            </PageLink>
            {failure.code === "dependencies_missing" && (
              <Action<typeof setUpWorktree>
                operation="set_up_worktree"
                input={{ projectId: project.projectId, worktreePath: server.worktree }}
                done={locale.texts(remedyTexts).done.set_up}
              >
                {locale.texts(remedyTexts).labels.set_up}
              </Action>
            )}
          </div>
        </div>
      ) : (
        <span>{t.restartNeeded(branch)}</span>
      )}
      <Restart locale={locale} projectId={project.projectId} server={server} />
    </Callout>
  );
}

export function ProjectPage({
  locale,
  project,
  tabs,
  children,
}: ProjectProps & { tabs: Tab[]; children: Child }): Html {
  const t = locale.texts(serverTexts);
  const { projectId, name, reservation } = project;
  const meta = (
    <>
      <ProjectState locale={locale} project={project} />
      {!project.noDevServer && <ServerUrl url={project.url} />}
      {project.mode === "direct" && <Badge>{t.directMode}</Badge>}
      {project.profile && (
        <Badge>
          {t.profile}: {project.profile}
        </Badge>
      )}
    </>
  );
  return (
    <>
      <PageHeader title={name} meta={meta}>
        <button type="button" class="button quiet square" data-refresh="" aria-label={t.refresh} title={t.refresh}>
          <Icon svg={RefreshCw} />
        </button>
        {!project.noDevServer && (
          <PageLink
            class="button quiet square"
            href={projectLink(projectId, "settings")}
            aria-label={`${t.https}: ${t.httpsState[project.https]}`}
            title={`${t.https}: ${t.httpsState[project.https]}`}
          >
            <Icon svg={project.https === "off" ? Shield : ShieldCheck} />
          </PageLink>
        )}
        {project.up && (
          <Action<typeof downProject> operation="down" input={{ projectId }} done={t.isDown(name)} icon={Power}>
            {t.takeDown}
          </Action>
        )}
        {project.activeWorktree && !reservation && (
          <IfAllowed<typeof lockProject> operation="lock_project">
            <Menu
              label={t.lock}
              trigger={
                <>
                  <Icon svg={Lock} />
                  {t.lock}
                </>
              }
            >
              <ActionForm<typeof lockProject>
                id="lock"
                operation="lock_project"
                input={{ projectId, worktreePath: project.activeWorktree }}
                done={t.locked}
              >
                <p class="muted">{t.lockBody(nameWorktree(project, project.activeWorktree))}</p>
                <Field label={t.lockReason}>
                  <input name="reason" maxlength={300} />
                </Field>
                <button type="submit" class="button primary">
                  {t.lock}
                </button>
              </ActionForm>
            </Menu>
          </IfAllowed>
        )}
      </PageHeader>
      <Tabs label={locale.texts(common).sections} tabs={tabs} />
      <div id="project-notices" class="stack notices">
        {project.problem && (
          <Callout tone="bad">
            <Message locale={locale} text={project.problem} />
          </Callout>
        )}
        {reservation && <Reserved locale={locale} project={project} reservation={reservation} />}
        {project.servers
          .filter(({ active, failure }) => active || !failure)
          .map((server) => (
            <ServerProblem locale={locale} project={project} server={server} />
          ))}
      </div>
      <div id="project-tab" class="stack">
        {children}
      </div>
    </>
  );
}
