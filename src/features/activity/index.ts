export { getMcpAccess, rotateMcpToken } from "./mcp-token.ts";
export { listAudit, ping, waitForStatusChange } from "./operations.ts";
