import { z } from "zod";
import { notFound } from "../../../core/errors.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { MAX_WAIT_MS } from "../../../core/operations/protocol.ts";
import { Agents, agentFields, findAgent, findAgentRepository, isLive } from "../../agents/index.ts";
import { GoalStore, goalView, isOpen } from "./store.ts";

export const getAgentGoal = defineOperation({
  name: "get_agent_goal",
  summary: "Show how far an agent is with the preset that it works towards.",
  input: z.strictObject({
    ...agentFields,
    waitSeconds: z.number().min(0).default(0).describe("Between turns: for the next one or the end, 20 at most."),
  }),
  output: goalView,
  permission: "agent",
  accounts: "operator",
  findRepository: findAgentRepository,
  effect: "read",
  async handler({ waitSeconds, ...target }, { app, caller, signal }) {
    const { id } = await findAgent(app, target, caller);
    const [goal, agents] = [app.use(GoalStore).get(id), app.use(Agents)];
    if (!goal) throw notFound("goal_not_found", `Agent ${id} has no goal.`, "Start one with --until PRESET.");
    await app.events.waitFor({
      on: (["goals", "agents"] as const).map((topic) => ({ topic, subject: id })),
      read: () => agents.get(id),
      until: (agent) =>
        !agent || !isOpen(goal) || goal.state === "asking" || (isLive(agent) && !agents.isResting(agent)),
      ms: Math.min(waitSeconds * 1000, MAX_WAIT_MS),
      signal,
    });
    return goal;
  },
});
