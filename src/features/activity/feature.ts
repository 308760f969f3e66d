import type { Feature } from "../../core/feature.ts";
import { Jobs } from "../../core/jobs/jobs.ts";
import { type Watched, watchables } from "../../core/slots.ts";
import { getMcpAccess, rotateMcpToken } from "./mcp-token.ts";
import { cancelJob, listAudit, ping, waitForStatusChange } from "./operations.ts";

/** What is going on in the controller as a whole: whether it answers, waits on changes, the audit log, the MCP token. */
export const activityFeature: Feature = {
  operations: [ping, waitForStatusChange, cancelJob, listAudit, getMcpAccess, rotateMcpToken],
  contributions: [
    watchables.provide({
      field: "jobId",
      watch: (id, { app, caller }) => {
        const job = app.use(Jobs).get(id ?? "", caller);
        const read = (): Watched => {
          const { operation, state, progress, warnings, result, error } = job;
          const cancel = state === "running" ? job.cancellation.state : undefined;
          return {
            status: { operation, state, progress, warnings, cancel, result, error },
            settled: state !== "running",
          };
        };
        return { on: [{ topic: "jobs", subject: job.id }], read };
      },
    }),
  ],
};
