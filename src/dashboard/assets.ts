import sse from "htmx.org/dist/ext/hx-sse.min.js" with { type: "text" };
import htmx from "htmx.org/dist/htmx.min.js" with { type: "text" };
import { GitFork } from "lucide-static";
import script from "../../views/client/app.js" with { type: "text" };
import base from "../../views/styles/base.css" with { type: "text" };
import components from "../../views/styles/components.css" with { type: "text" };
import { MODULES } from "./modules/index.ts";

const scripts = [...MODULES.flatMap((module) => module.scripts ?? []), script];

export const ASSETS: Record<string, [type: string, content: string]> = {
  "htmx.js": ["text/javascript", `${htmx};\n${sse}`],
  // Each in a block of its own, so that their names do not meet.
  "app.js": ["text/javascript", `"use strict";\n${scripts.map((source) => `{\n${source}}`).join("\n")}`],
  "app.css": ["text/css", [base, components, ...MODULES.flatMap((module) => module.styles ?? [])].join("\n")],
  "icon.svg": ["image/svg+xml", GitFork.replace("currentColor", "#6f74ea")],
};
