export { listAudit, ping, waitForStatusChange } from "./operations.ts";
