import { open } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { CallContext } from "../../../core/callers/roles.ts";
import { type AppError, errorCode, notFound } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { Queue } from "../queue/queue.ts";
import { artifactsFolder } from "./artifacts.ts";

const CHUNK_BYTES = 1024 * 1024;

async function findRepository({ runId }: { runId: string }, { app }: CallContext): Promise<string> {
  return (await app.use(Queue).find(runId)).repository;
}

function artifactNotFound(runId: string, path: string): AppError {
  const hint = "`wts test show` names its artifacts, which are kept as long as its log.";
  return notFound("artifact_not_found", `Run ${runId} has no artifact ${path}.`, hint);
}

export const listTestRunArtifacts = defineOperation({
  name: "list_test_run_artifacts",
  summary: "The paths of all the files that are kept from a run's workspace.",
  input: z.strictObject({ runId: line(64) }),
  output: z.object({ files: z.array(z.string()) }),
  permission: "agent",
  accounts: "viewer",
  findRepository,
  effect: "read",
  handler: async ({ runId }, { app }) => ({ files: (await app.use(Queue).find(runId)).artifacts?.files ?? [] }),
});

export const readTestRunArtifact = defineOperation({
  name: "read_test_run_artifact",
  summary: "Read up to 1 MiB of one of a run's artifacts.",
  input: z.strictObject({ runId: line(64), path: z.string().min(1).max(4_096), offset: z.int().min(0).default(0) }),
  output: z.object({ base64: z.string(), nextOffset: z.int().nullable() }),
  permission: "agent",
  accounts: "viewer",
  findRepository,
  effect: "read",
  async handler({ runId, path, offset }, { app }) {
    const { id, artifacts } = await app.use(Queue).find(runId);
    // Only a path that the run recorded, so none leads out of its folder.
    if (!artifacts?.files.includes(path)) throw artifactNotFound(id, path);
    await using file = await open(join(artifactsFolder(app, id), path)).catch((error: unknown) => {
      throw errorCode(error) === "ENOENT" ? artifactNotFound(id, path) : error;
    });
    const { size } = await file.stat();
    const { buffer, bytesRead } = await file.read(Buffer.alloc(Math.min(size, CHUNK_BYTES)), { position: offset });
    const end = offset + bytesRead;
    return { base64: buffer.toString("base64", 0, bytesRead), nextOffset: end < size ? end : null };
  },
});
