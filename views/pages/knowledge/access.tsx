import { KeyRound, X } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type * as identity from "../../../src/features/identity/index.ts";
import { Action, ActionForm } from "../../components/actions.tsx";
import { Callout, Field, type Html, Icon, type Localized, Section, Time, WithCode } from "../../components/basics.tsx";
import { common } from "../../i18n/common.ts";
import { accessTexts } from "../../i18n/knowledge-access.ts";
import { type BareRepository, ProjectGrants, SetUpButtons } from "./grants.tsx";
import { principalName } from "./parts.tsx";

type Access = OutputOf<typeof identity.getKnowledgeAccess>;
type Principal = Access["principals"][number];

function TokenLine({
  locale,
  token,
  holder,
}: Localized & { token: Principal["tokens"][number]; holder: string }): Html {
  const t = locale.texts(accessTexts);
  const { tokenId, label, createdAt, expiresAt } = token;
  return (
    <div id={`token-${tokenId}`} class="row wrap">
      <small class="muted">
        {label ?? t.token(tokenId)} · {expiresAt ? t.expires : t.issued}{" "}
        <Time locale={locale} at={expiresAt ?? createdAt} />
      </small>
      <Action<typeof identity.revokeIdentityToken>
        operation="revoke_identity_token"
        input={{ tokenId }}
        confirm={t.confirmRevokeToken(tokenId, holder)}
        done={t.revoked}
        look="quiet"
      >
        {t.revoke}
      </Action>
    </div>
  );
}

function PrincipalItem({ locale, principal }: Localized & { principal: Principal }): Html {
  const t = locale.texts(accessTexts);
  const { id: principalId, kind, spawned, tokens } = principal;
  const name = principalName(locale, principal);
  return (
    <li id={`principal-${principalId}`}>
      <div class="grow">
        <span class="name">{name}</span>
        {spawned && <small class="muted">{t.spawned}</small>}
        {tokens.map((token) => (
          <TokenLine locale={locale} token={token} holder={name} />
        ))}
      </div>
      {!spawned && (
        <button
          type="button"
          class="button"
          hx-post="/ui/knowledge/token"
          hx-vals={JSON.stringify({ principalId })}
          hx-target="#toasts"
          hx-swap="beforeend"
        >
          {t.newToken}
        </button>
      )}
      {kind === "agent" && (
        <Action<typeof identity.revokeAgentPrincipal>
          operation="revoke_agent_principal"
          input={{ principalId }}
          confirm={t.confirmRemoveAgent(name)}
          done={t.revoked}
          look="quiet"
        >
          {t.removeAgent}
        </Action>
      )}
    </li>
  );
}

/** It stays until it is dismissed, since the token cannot be shown again. */
export function NewTokenToast({ locale, token, variable }: Localized & { token: string; variable: string }): Html {
  return (
    <div class="toast good">
      <Icon svg={KeyRound} />
      <div class="stack">
        <p>
          <WithCode text={locale.texts(accessTexts).shownOnce(variable)} />
        </p>
        <code class="command">{token}</code>
      </div>
      <button type="button" class="button quiet square" data-dismiss="" aria-label={locale.texts(common).dismiss}>
        <Icon svg={X} />
      </button>
    </div>
  );
}

export function KnowledgeAccess({
  locale,
  access,
  bare,
}: Localized & { access: Access; bare: BareRepository[] }): Html {
  const t = locale.texts(accessTexts);
  const { mode, projects, principals } = access;
  return (
    <div class="stack">
      {(mode === "open" || mode === "token") && <Callout tone="warn">{t.grantsIgnored[mode]}</Callout>}
      {projects.map((project) => (
        <ProjectGrants locale={locale} project={project} />
      ))}
      {bare.length > 0 && (
        <Section id="without-knowledge" title={t.withoutProject}>
          <SetUpButtons locale={locale} repositories={bare} />
        </Section>
      )}
      <section id="principals" class="group">
        <h2>{t.tokens}</h2>
        <p class="muted">{t.tokensBody}</p>
        <ul class="card task-list access-list">
          {principals.map((principal) => (
            <PrincipalItem locale={locale} principal={principal} />
          ))}
        </ul>
        <ActionForm<typeof identity.createAgentPrincipal>
          id="new-principal"
          operation="create_agent_principal"
          done={t.agentAdded}
          reset
        >
          <Field label={t.agentName}>
            <input name="name" maxlength={100} required />
          </Field>
          <button type="submit" class="button">
            {t.addAgent}
          </button>
        </ActionForm>
      </section>
    </div>
  );
}
