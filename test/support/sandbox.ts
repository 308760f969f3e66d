import { setDefaultTimeout } from "bun:test";

export { appFiles, QUICK_CONFIG } from "./app.ts";
export { Home as Sandbox, isRunning } from "./home.ts";
export { freePort, request, textAt } from "./net.ts";
export { until } from "./wait.ts";

// A guard against hanging, not a measure of speed.
setDefaultTimeout(120_000);
