import type { rotateMcpToken } from "../../src/features/activity/index.ts";
import { Action } from "../components/actions.tsx";
import { type Html, type Localized, Section } from "../components/basics.tsx";
import { setupTexts } from "../i18n/setup.ts";
import { link } from "../links.ts";

interface Client {
  name: string;
  title: string;
}

interface SetupProps extends Localized {
  clients: Client[];
  chosen: Client & { file: string; text: string; hasHttp: boolean };
  overHttp: boolean;
}

function setupLink(client: string, overHttp?: boolean): string {
  return link("settings", { tab: "mcp", client, transport: overHttp ? "http" : undefined });
}

export function McpSetup({ locale, clients, chosen, overHttp }: SetupProps): Html {
  const t = locale.texts(setupTexts);
  return (
    <>
      <nav class="row wrap client-choice" aria-label={t.clients}>
        {clients.map(({ name, title }) => (
          <a class="button" href={setupLink(name)} aria-current={name === chosen.name ? "true" : undefined}>
            {title}
          </a>
        ))}
      </nav>
      <Section id="mcp-client" title={t.connect(chosen.title)} body={t.connectBody}>
        <code class="command">{`wts config mcp --client ${chosen.name}${overHttp ? " --http" : ""} --write`}</code>
        <p class="muted client-file">
          {t.byHand} <code>{chosen.file}</code>
        </p>
        <pre class="command" id="mcp-client-text">
          {chosen.text}
        </pre>
        {chosen.hasHttp && (
          <div>
            <a class="button" href={setupLink(chosen.name, !overHttp)}>
              {overHttp ? t.useStdio : t.useHttp}
            </a>
          </div>
        )}
      </Section>
      <Section id="mcp-skill" title={t.skill} body={t.skillBody}>
        <code class="command">wts skill install</code>
      </Section>
      <Section id="mcp-token" title={t.token} body={t.tokenBody}>
        <div>
          <Action<typeof rotateMcpToken>
            operation="rotate_mcp_token"
            confirm={t.rotateConfirm}
            done={t.rotated}
            look="danger"
          >
            {t.rotate}
          </Action>
        </div>
      </Section>
    </>
  );
}
