import { FileCog } from "lucide-static";
import type { OutputOf } from "../../src/core/operations/operation.ts";
import type { initRepository, planInit } from "../../src/features/init/index.ts";
import { Action } from "../components/actions.tsx";
import {
  Badge,
  Callout,
  Empty,
  type Html,
  type Localized,
  PageHeader,
  Section,
  WithCode,
} from "../components/basics.tsx";
import { Message } from "../components/message.tsx";
import { initTexts } from "../i18n/init.ts";
import { link, projectLink } from "../links.ts";

interface InitProps extends Localized {
  projectId: string;
}

export function initLink(projectId: string): string {
  return link("init", { project: projectId });
}

export function InitOffer({ locale, projectId }: InitProps): Html {
  const t = locale.texts(initTexts);
  return (
    <Callout tone="accent">
      <span>{t.offer}</span>
      <a class="button" href={initLink(projectId)}>
        {t.look}
      </a>
    </Callout>
  );
}

export function InitPage({ locale, projectId, plan }: InitProps & { plan: OutputOf<typeof planInit> }): Html {
  const t = locale.texts(initTexts);
  const header = <PageHeader title={t.title} meta={<code>{plan.existing ?? plan.path}</code>} />;
  if (plan.existing) {
    return (
      <>
        {header}
        <Empty icon={FileCog} title={t.exists} body={t.existsBody} command="wts init --dry-run" />
      </>
    );
  }
  return (
    <>
      {header}
      <Section id="init-found" title={t.found} body={plan.found.length === 0 ? t.nothing : undefined}>
        {plan.found.map(({ kind, name, detail }) => (
          <div class="row wrap">
            <Badge>{t.kinds[kind]}</Badge>
            <strong>{name}</strong>
            <span class="muted">
              <Message locale={locale} text={detail} />
            </span>
          </div>
        ))}
      </Section>
      {plan.notes.map((note) => (
        <Callout tone="warn">
          <Message locale={locale} text={note} />
        </Callout>
      ))}
      {plan.files.map(({ name, text }) => (
        <Section title={name}>
          <pre lang="en">{text}</pre>
        </Section>
      ))}
      <div class="row wrap">
        <Action<typeof initRepository>
          operation="init"
          input={{ projectId, expectedVersion: plan.version }}
          done={t.written}
          next={projectLink(projectId)}
          look="primary"
        >
          {t.write}
        </Action>
        <span class="muted">
          <WithCode text={t.writeBody} />
        </span>
      </div>
    </>
  );
}
