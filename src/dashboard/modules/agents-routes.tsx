import { Hono } from "hono";
import { translateActivity } from "../../../views/i18n/messages.ts";
import { agentLink, agentsNeedingUser, attentionHeadline } from "../../../views/pages/agents/parts.tsx";
import { MAX_WAIT_MS } from "../../core/operations/protocol.ts";
import { getAgentLogs, monitorAgents } from "../../features/agents/index.ts";
import { wholeLog } from "../../system/log.ts";
import { digest } from "../../system/secrets.ts";
import type { Visit, VisitEnvironment } from "../visit.ts";

interface WaitingAgents {
  version: string;
  needs: { key: string; title: string; body: string; href: string }[];
}

async function loadWaitingAgents(visit: Visit): Promise<WaitingAgents> {
  const needs = agentsNeedingUser((await visit.call(monitorAgents, {})).agents).map((agent) => ({
    key: digest([agent.id, agent.startedAt, agent.state, agent.request?.id, agent.question]),
    title: attentionHeadline(visit.locale, agent),
    body: translateActivity(visit.locale, agent),
    href: agentLink(agent),
  }));
  return { version: digest(needs.map(({ key }) => key)), needs };
}

export const agentRoutes: Hono<VisitEnvironment> = new Hono<VisitEnvironment>()
  .get("/agent-transcript", async (c) => {
    const { file } = await c.var.visit.call(getAgentLogs, { agent: c.req.query("agent"), lines: 1 });
    return c.text(await wholeLog(file));
  })
  // Answers once the list differs from `version`, or after a while.
  .get("/agents-needing-user", async (c) => {
    const { visit } = c.var;
    const needs = await visit.app.events.waitFor({
      on: [{ topic: "agents" }, { topic: "external-agents" }],
      read: () => loadWaitingAgents(visit),
      until: ({ version }) => version !== c.req.query("version"),
      ms: MAX_WAIT_MS,
      signal: c.req.raw.signal,
    });
    return c.json(needs);
  });
