import { ScrollText } from "lucide-static";
import type { OutputOf } from "../../src/core/operations/operation.ts";
import type { listAudit } from "../../src/features/activity/index.ts";
import type * as servers from "../../src/features/servers/index.ts";
import { ActionForm } from "../components/actions.tsx";
import { Actor, Badge, Empty, Field, type Html, type Localized, Section, Time } from "../components/basics.tsx";
import { ProfileForm } from "../components/profile-form.tsx";
import { common } from "../i18n/common.ts";
import { serverTexts } from "../i18n/servers.ts";
import { link } from "../links.ts";

export function ServerLimits({
  locale,
  capacity,
}: Localized & { capacity: OutputOf<typeof servers.getServerCapacity> }): Html {
  const t = locale.texts(serverTexts);
  return (
    <Section id="server-limits" title={t.limits} body={t.limitsBody}>
      <ActionForm<typeof servers.setServerCapacity> operation="set_server_capacity" done={t.saved} editsOnly>
        <Field label={t.maxServers}>
          <input name="maxServers" type="number" min={1} max={64} value={capacity.maxServers} required />
        </Field>
        <Field label={t.sleepAfter}>
          <input name="sleepAfterSeconds" type="number" min={0} value={capacity.sleepAfterSeconds} required />
        </Field>
        <button type="submit" class="button">
          {locale.texts(common).save}
        </button>
      </ActionForm>
      <div class="row wrap muted">
        {t.slotsUsed(capacity.running.filter(({ kind }) => kind === "server").length, capacity.maxServers)}
        {capacity.running.map(({ project, branch, hold }) => (
          <Badge tone={hold ? "accent" : "neutral"}>
            <span class="truncate">
              {project} · {branch}
            </span>
          </Badge>
        ))}
      </div>
    </Section>
  );
}

export function ServerProfiles({
  locale,
  profiles,
}: Localized & Pick<OutputOf<typeof servers.listServerProfiles>, "profiles">): Html {
  const t = locale.texts(serverTexts);
  return (
    <Section id="server-profiles" title={t.profiles} body={t.profilesBody}>
      {profiles.map(({ name, variables, projects }) => (
        <ProfileForm locale={locale} kind="server" profile={{ name, variables, users: projects }} />
      ))}
      <ProfileForm locale={locale} kind="server" />
    </Section>
  );
}

export function AuditLog(props: Localized & OutputOf<typeof listAudit> & { olderThan?: number }): Html {
  const { locale, entries, olderThan } = props;
  const t = locale.texts(serverTexts);
  if (entries.length === 0) return <Empty icon={ScrollText} title={t.noAudit} body={t.noAuditBody} />;
  return (
    <>
      <table id="audit" class="card table">
        <thead>
          <tr>
            <th>{t.when}</th>
            <th>{t.who}</th>
            <th>{t.what}</th>
            <th>{t.outcome}</th>
          </tr>
        </thead>
        <tbody>
          {entries.map(({ id, at, actor, action, subject, outcome }) => (
            <tr id={`audit-${id}`}>
              <td class="muted">
                <Time locale={locale} at={at} />
              </td>
              <td>
                <Actor locale={locale} name={actor} />
              </td>
              <td>
                <code lang="en">{action}</code>
                <small class="muted truncate" title={subject}>
                  {subject}
                </small>
              </td>
              <td>
                <Badge tone={outcome === "ok" ? "good" : "bad"}>{outcome}</Badge>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {olderThan && (
        <div>
          <a class="button" href={link("settings", { tab: "audit", before: String(olderThan) })}>
            {t.older}
          </a>
        </div>
      )}
    </>
  );
}
