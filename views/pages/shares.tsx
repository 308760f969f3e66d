import { Share2, Square } from "lucide-static";
import { encode } from "uqr";
import type { InputOf } from "../../src/core/operations/operation.ts";
import type { ShareView, sharePreview, stopShare } from "../../src/features/shares/index.ts";
import { Action, ActionForm } from "../components/actions.tsx";
import {
  Badge,
  Callout,
  Field,
  type Html,
  Icon,
  isReader,
  type Localized,
  PageHeader,
  Section,
  Time,
} from "../components/basics.tsx";
import { Message } from "../components/message.tsx";
import { shareTexts } from "../i18n/shares.ts";

function QrCode({ text, label }: { text: string; label: string }): Html {
  const { data, size } = encode(text, { ecc: "L", border: 4 });
  const squares = data.flatMap((row, y) => row.flatMap((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : [])));
  return (
    <svg class="share-qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={label}>
      <path d={squares.join("")} />
    </svg>
  );
}

/** It has no `href` for a reader who may not see the link. */
export function SharedBadge({ locale, href, until }: Localized & { href?: string; until: string }): Html {
  const t = locale.texts(shareTexts);
  return (
    <a href={href} title={t.sharedUntil(locale.dateTime(until))}>
      <Badge tone="warn">
        <Icon svg={Share2} />
        {t.shared}
      </Badge>
    </a>
  );
}

export function ShareMenuItem({ locale, href }: Localized & { href: string }): Html {
  return (
    <a class="button" href={href}>
      <Icon svg={Share2} />
      {locale.texts(shareTexts).share}
    </a>
  );
}

export function StopSharing({ locale, input }: Localized & { input: InputOf<typeof stopShare> }): Html {
  const t = locale.texts(shareTexts);
  return (
    <Action<typeof stopShare> operation="stop_share" input={input} done={t.stopped} icon={Square}>
      {t.stop}
    </Action>
  );
}

function ShareCard({ locale, share }: Localized & { share: ShareView }): Html {
  const { id, kind, projectId, url, plainHttp, loopbackOnly, openedBy, expiresAt, problem } = share;
  const t = locale.texts(shareTexts);
  return (
    <section class="card section share" id={`share-${id}`}>
      {kind === "link" && <QrCode text={url} label={t.qrCode} />}
      <div class="stack">
        <h2>{t[kind]}</h2>
        <code class="command">{url}</code>
        <p class="muted">
          <Time locale={locale} at={expiresAt} within={t.ends} /> ·{" "}
          {isReader(openedBy) ? t.openedByYou : t.openedBy(openedBy)}
        </p>
        {problem && (
          <Callout tone="bad">
            <Message locale={locale} text={problem} />
          </Callout>
        )}
        {plainHttp && <Callout tone="warn">{loopbackOnly ? t.loopbackOnly : t.plainHttp}</Callout>}
        <div class="row">
          <StopSharing locale={locale} input={{ projectId, shareId: id }} />
        </div>
      </div>
    </section>
  );
}

interface ShareTabProps extends Localized {
  target: { projectId: string; worktreePath: string };
  branch: string;
  shares: ShareView[];
  hosts: string[];
}

export function ShareTab({ locale, target, branch, shares, hosts }: ShareTabProps): Html {
  const t = locale.texts(shareTexts);
  return (
    <>
      {shares.map((share) => (
        <ShareCard locale={locale} share={share} />
      ))}
      <Section id="new-share" title={t.shareThis} body={t.shareBody}>
        <ActionForm<typeof sharePreview> operation="share_preview" input={target} done={t.started(branch)}>
          <Field label={t.host}>
            <input name="host" class="mono" list="share-hosts" value={hosts[0]} autocomplete="off" required />
          </Field>
          <datalist id="share-hosts">
            {hosts.map((host) => (
              <option value={host} />
            ))}
          </datalist>
          <Field label={t.duration}>
            <select name="duration">
              {Object.entries(t.durations).map(([value, label]) => (
                <option value={value} selected={value === "2h"}>
                  {label}
                </option>
              ))}
            </select>
          </Field>
          <button type="submit" class="button primary">
            {t.makeLink}
          </button>
        </ActionForm>
      </Section>
    </>
  );
}

/** The script follows this link at once. */
export function OpeningPreview({ locale, url }: Localized & { url: string }): Html {
  const t = locale.texts(shareTexts);
  return (
    <>
      <PageHeader title={t.opening} />
      <a id="opened-preview" class="button primary" href={url} rel="noreferrer">
        {t.goOn}
      </a>
    </>
  );
}
