import sse from "htmx.org/dist/ext/hx-sse.min.js" with { type: "text" };
import htmx from "htmx.org/dist/htmx.min.js" with { type: "text" };
import { GitFork } from "lucide-static";
import actions from "../../views/client/actions.js" with { type: "text" };
import app from "../../views/client/app.js" with { type: "text" };
import attention from "../../views/client/attention.js" with { type: "text" };
import budget from "../../views/client/budget.js" with { type: "text" };
import dom from "../../views/client/dom.js" with { type: "text" };
import filter from "../../views/client/filter.js" with { type: "text" };
import focus from "../../views/client/focus.js" with { type: "text" };
import drafts from "../../views/client/forms/drafts.js" with { type: "text" };
import firstSeen from "../../views/client/forms/first-seen.js" with { type: "text" };
import recordPicker from "../../views/client/forms/record-picker.js" with { type: "text" };
import typedText from "../../views/client/forms/typed-text.js" with { type: "text" };
import unsent from "../../views/client/forms/unsent.js" with { type: "text" };
import jobs from "../../views/client/jobs.js" with { type: "text" };
import log from "../../views/client/log.js" with { type: "text" };
import menus from "../../views/client/menus.js" with { type: "text" };
import page from "../../views/client/page.js" with { type: "text" };
import pairing from "../../views/client/pairing.js" with { type: "text" };
import palette from "../../views/client/palette.js" with { type: "text" };
import retries from "../../views/client/retries.js" with { type: "text" };
import session from "../../views/client/session.js" with { type: "text" };
import clock from "../../views/client/time/clock.js" with { type: "text" };
import timeText from "../../views/client/time/time-text.js" with { type: "text" };
import timeline from "../../views/client/time/timeline.js" with { type: "text" };
import baseStyles from "../../views/styles/base.css" with { type: "text" };
import boardStyles from "../../views/styles/board.css" with { type: "text" };
import controlsStyles from "../../views/styles/controls.css" with { type: "text" };
import layoutStyles from "../../views/styles/layout.css" with { type: "text" };
import logStyles from "../../views/styles/log.css" with { type: "text" };
import overlaysStyles from "../../views/styles/overlays.css" with { type: "text" };
import surfacesStyles from "../../views/styles/surfaces.css" with { type: "text" };
import tablesStyles from "../../views/styles/tables.css" with { type: "text" };
import tokensStyles from "../../views/styles/tokens.css" with { type: "text" };
import unsentStyles from "../../views/styles/unsent.css" with { type: "text" };
import { MODULES } from "./modules/index.ts";

const CLIENT_MODULES = {
  actions,
  app,
  attention,
  budget,
  dom,
  filter,
  focus,
  jobs,
  log,
  menus,
  page,
  pairing,
  palette,
  retries,
  session,
  "forms/drafts": drafts,
  "forms/first-seen": firstSeen,
  "forms/record-picker": recordPicker,
  "forms/typed-text": typedText,
  "forms/unsent": unsent,
  "time/clock": clock,
  "time/time-text": timeText,
  "time/timeline": timeline,
};

const styles = [
  tokensStyles,
  baseStyles,
  layoutStyles,
  controlsStyles,
  surfacesStyles,
  tablesStyles,
  overlaysStyles,
  unsentStyles,
  logStyles,
  boardStyles,
  ...MODULES.flatMap((module) => module.styles ?? []),
];

// Each script gets a block of its own, so that their names do not clash.
const featureScripts = MODULES.flatMap((module) => module.scripts ?? []).map((source) => `{\n${source}}`);

export const ASSETS: Record<string, [type: string, content: string]> = {
  ...Object.fromEntries(
    Object.entries(CLIENT_MODULES).map(([name, source]) => [`${name}.js`, ["text/javascript", source]]),
  ),
  "htmx.js": ["text/javascript", `${htmx};\n${sse}`],
  "features.js": ["text/javascript", `"use strict";\n${featureScripts.join("\n")}`],
  "app.css": ["text/css", styles.join("\n")],
  "icon.svg": ["image/svg+xml", GitFork.replace("currentColor", "#6f74ea")],
};
