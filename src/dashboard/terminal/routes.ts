import { Hono } from "hono";
import { z } from "zod";
import { parseInput } from "../../core/operations/dispatch.ts";
import { parseJsonInput } from "../../core/operations/json-input.ts";
import { getAgentTerminal } from "../../features/agents/index.ts";
import { targetFields } from "../../features/projects/index.ts";
import { openShell } from "../../features/terminals/index.ts";
import { assertHasPseudoTerminals } from "../../system/processes/pseudo-terminal.ts";
import type { VisitEnvironment } from "../visit.ts";
import { TerminalConnections } from "./connections.ts";

const size = z.strictObject({ cols: z.int().min(2).max(1_000), rows: z.int().min(1).max(1_000) });
const opening = z.strictObject({ ...targetFields, agent: z.string().max(100).optional(), size });
const typing = z.strictObject({ id: z.string(), keys: z.string().optional(), size: size.optional() });

/**
 * Plain requests, where a WebSocket could carry no token and would need checks of its own. Keys do not go through the
 * dispatcher, whose audit log would fill with them.
 */
export const terminalRoutes: Hono<VisitEnvironment> = new Hono<VisitEnvironment>()
  .post("/terminal", async (c) => {
    const { visit } = c.var;
    const { agent, size, ...target } = parseInput("the terminal", opening, parseJsonInput(await c.req.text()));
    assertHasPseudoTerminals();
    const joining = await (agent ? visit.call(getAgentTerminal, { agent }) : visit.call(openShell, target));
    const { id, output } = visit.app.use(TerminalConnections).connect(joining, size, visit.caller, c.req.raw.signal);
    return c.body(output, 200, { "content-type": "application/octet-stream", "x-switcher-terminal": id });
  })
  .post("/terminal/input", async (c) => {
    const { app, caller } = c.var.visit;
    const { id, keys, size } = parseInput("the terminal", typing, parseJsonInput(await c.req.text()));
    const terminal = app.use(TerminalConnections).find(id, caller);
    if (size) terminal.resize(size);
    if (keys) terminal.write(keys);
    return c.body(null, 204);
  });
