export { appFiles, QUICK_CONFIG } from "./app.ts";
export { Home as Sandbox, isRunning } from "./home.ts";
export { freePort, request, textAt } from "./net.ts";
export { until } from "./wait.ts";
