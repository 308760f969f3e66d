import { Link, Users } from "lucide-static";
import type { RepositoryRole } from "../../../src/core/callers/caller.ts";
import type {
  AccountView,
  InvitationView,
  removeAccount,
  setAccountRoles,
} from "../../../src/features/accounts/index.ts";
import { Action, ActionForm } from "../../components/actions.tsx";
import {
  Badge,
  Callout,
  Empty,
  Field,
  type Html,
  Icon,
  type Localized,
  Section,
  Status,
  Time,
  WithCode,
} from "../../components/basics.tsx";
import { Dismiss } from "../../components/toast.tsx";
import { accountTexts } from "../../i18n/accounts.ts";

const ROLES: RepositoryRole[] = ["viewer", "reviewer", "operator"];
const AS_TOAST = { "hx-target": "#toasts", "hx-swap": "beforeend" };

export interface RepositoryChoice {
  repository: string;
  name: string;
}

type Props = Localized & { repositories: RepositoryChoice[] };

/** A role in a repository whose projects are gone is listed too, so that it can be taken away. */
function RolePickers({ locale, repositories, held }: Props & { held: AccountView["roles"] }): Html {
  const t = locale.texts(accountTexts);
  const choices = new Map([...held, ...repositories].map(({ repository, name }) => [repository, name]));
  return (
    <>
      {[...choices]
        .sort(([, a], [, b]) => a.localeCompare(b))
        .map(([repository, name]) => (
          <Field label={t.roleIn(name)}>
            <select name={`roles.${repository}`}>
              {["none" as const, ...ROLES].map((role) => (
                <option
                  value={role}
                  selected={role === (held.find((each) => each.repository === repository)?.role ?? "none")}
                >
                  {t.roles[role]}
                </option>
              ))}
            </select>
          </Field>
        ))}
    </>
  );
}

function InviteForm({ locale, repositories }: Props): Html {
  const t = locale.texts(accountTexts);
  return (
    <Section id="invite" title={t.invite} body={t.inviteBody}>
      <form
        id="invite-form"
        class="form"
        data-reset=""
        data-draft="on-input"
        hx-post="/ui/accounts/invite"
        {...AS_TOAST}
      >
        <Field label={t.email}>
          <input name="email" type="email" autocomplete="off" required />
        </Field>
        <Field label={t.name}>
          <input name="name" autocomplete="off" maxlength={60} />
        </Field>
        <Field label={t.kind}>
          <select name="isOwner">
            <option value="false">{t.member}</option>
            <option value="true">{t.roles.owner}</option>
          </select>
        </Field>
        <Field label={t.linkLasts}>
          <select name="expiresIn">
            {Object.entries(t.lifetimes).map(([value, label]) => (
              <option value={value} selected={value === "3d"}>
                {label}
              </option>
            ))}
          </select>
        </Field>
        <RolePickers locale={locale} repositories={repositories} held={[]} />
        <button type="submit" class="button primary">
          {t.makeLink}
        </button>
      </form>
      <ul class="rights">
        {[...ROLES, "owner" as const].map((role) => (
          <li>
            <strong>{t.roles[role]}</strong>
            <span class="muted">{t.meanings[role]}</span>
          </li>
        ))}
      </ul>
      <Callout tone="warn">{t.operatorWarning}</Callout>
    </Section>
  );
}

function AccountState({ locale, account }: Localized & { account: AccountView }): Html {
  const t = locale.texts(accountTexts);
  const { signsInWith, invitationExpiresAt } = account;
  if (signsInWith) return <Status tone="good">{t.signsInWith[signsInWith]}</Status>;
  if (!invitationExpiresAt) return <Status tone="bad">{t.expired}</Status>;
  return (
    <Status tone="warn">
      <span>
        <Time locale={locale} at={invitationExpiresAt} within={t.invited} />
      </span>
    </Status>
  );
}

function AccountCard({
  locale,
  repositories,
  account,
  enabled,
}: Props & { account: AccountView; enabled: boolean }): Html {
  const t = locale.texts(accountTexts);
  const { id, name, email, isOwner, roles } = account;
  return (
    <section id={`account-${id}`} class="card section account">
      <header>
        <div>
          <h2>
            {name} {isOwner && <Badge tone="accent">{t.roles.owner}</Badge>}
          </h2>
          <p class="muted">{email}</p>
          <AccountState locale={locale} account={account} />
        </div>
        <div class="toolbar">
          {enabled && (
            <button
              type="button"
              class="button"
              hx-post="/ui/accounts/recover"
              hx-vals={JSON.stringify({ account: id })}
              hx-confirm={t.confirmNewLink(name)}
              {...AS_TOAST}
            >
              {t.newLink}
            </button>
          )}
          <Action<typeof removeAccount>
            operation="remove_account"
            input={{ account: id }}
            confirm={t.confirmRemove(name)}
            done={t.removed(name)}
            look="danger"
          >
            {t.remove}
          </Action>
        </div>
      </header>
      {!isOwner && repositories.length + roles.length > 0 && (
        <ActionForm<typeof setAccountRoles>
          id={`roles-${id}`}
          operation="set_account_roles"
          input={{ account: id }}
          done={t.rolesSaved(name)}
          draftBegins="on-input"
          editsOnly
        >
          <RolePickers locale={locale} repositories={repositories} held={roles} />
          <button type="submit" class="button">
            {t.saveRoles}
          </button>
        </ActionForm>
      )}
    </section>
  );
}

export function Accounts({
  locale,
  repositories,
  accounts,
  enabled,
}: Props & { accounts: AccountView[]; enabled: boolean }): Html {
  const t = locale.texts(accountTexts);
  if (!enabled && accounts.length === 0) {
    return <Empty icon={Users} title={t.off} body={t.offBody} command="wts auth mode better-auth" />;
  }
  return (
    <>
      {enabled ? (
        <InviteForm locale={locale} repositories={repositories} />
      ) : (
        <Callout tone="warn">
          <p>
            <WithCode text={t.keptWhileOff} />
          </p>
        </Callout>
      )}
      {accounts.map((account) => (
        <AccountCard locale={locale} repositories={repositories} account={account} enabled={enabled} />
      ))}
    </>
  );
}

/** It stays until it is dismissed, since the link cannot be shown again. */
export function InvitationToast({ locale, invitation }: Localized & { invitation: InvitationView }): Html {
  const t = locale.texts(accountTexts);
  const { account, url, reach } = invitation;
  return (
    <div class="toast good">
      <Icon svg={Link} />
      <div class="invitation-link">
        <Field label={t.linkFor(account.name)}>
          <input value={url} readonly data-select-all="" />
        </Field>
        <p class="muted">{t.linkShownOnce}</p>
        {reach !== "https" && (
          <p>
            <WithCode text={reach === "this-machine" ? t.linkIsLocal : t.plainHttp} />
          </p>
        )}
      </div>
      <Dismiss locale={locale} />
    </div>
  );
}
