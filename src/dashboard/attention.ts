import { serverAttention } from "../../views/pages/server-attention.tsx";
import type { Attention } from "../../views/parts.ts";
import type { Topic } from "../core/events/events.ts";
import type { ProjectStatus } from "../features/servers/index.ts";
import { fulfilled, loadListings } from "./listings.ts";
import { MODULES } from "./modules/index.ts";
import type { Visit } from "./visit.ts";

const sources = MODULES.flatMap(({ attention }) => attention ?? []);
const URGENCY = ["bad", "warn", "accent", "good", "neutral"];

export const ATTENTION_TOPICS: Topic[] = ["servers", ...sources.flatMap(({ topics }) => topics)];

/** All that waits for the person, the most urgent first. Only an operator can deal with any of it. */
export async function collectAttention(visit: Visit, visible: ProjectStatus[]): Promise<Attention[]> {
  const projects = visible.filter(({ projectId }) => visit.allows({ accounts: "operator" }, projectId));
  const listings = await loadListings(visit, projects);
  const lists = await Promise.allSettled(sources.map(async (source) => source.list(visit, listings)));
  const items = [...projects.flatMap((project) => serverAttention(visit.locale, project)), ...fulfilled(lists).flat()];
  return items.sort((a, b) => URGENCY.indexOf(a.tone) - URGENCY.indexOf(b.tone));
}
