import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import { invalid, notFound, overLimit } from "../../core/errors.ts";
import { digest } from "../../system/secrets.ts";
import { clip, plainLine } from "../../system/text.ts";
import { KnowledgeProjects, requireAccess, requirePermit } from "../identity/index.ts";
import { jsonBytes, MAX_ANSWER_BYTES, toKnowledgeScope, WRITE_PERMISSIONS } from "./define.ts";
import { newMemory } from "./memory-operations.ts";
import { recordUrl } from "./presentation.ts";
import { newThread } from "./work-operations.ts";

export interface BranchNote {
  /** The common dir. */
  repository: string;
  branch: string;
  content: string;
}

export interface ProposedNote {
  projectId: string;
  memoryId: string;
  threadId: string;
  url: string;
  /** False if this very note had been proposed before. */
  created: boolean;
}

/**
 * Proposes a branch's note as a memory. A memory needs a source that lasts, and the branch will not, so the note
 * is first kept word for word as a thread. The same note gives the same two records, however often it is proposed.
 */
export async function proposeBranchNote(app: App, caller: Caller, note: BranchNote): Promise<ProposedNote> {
  const project = app.use(KnowledgeProjects).findByRepository(note.repository);
  requireAccess(app, caller);
  if (!project) {
    throw notFound(
      "knowledge_project_not_found",
      "No knowledge project is linked to this repository.",
      "Run `wts identity setup` in it.",
    );
  }
  const scope = toKnowledgeScope(app, requirePermit(app, caller, project.id, WRITE_PERMISSIONS));
  const body = note.content.replaceAll("\0", "").toWellFormed();
  if (!body.trim()) throw invalid("invalid_input", "The note is blank.", "Save one with `wts context --save`.");
  if (jsonBytes(body) > MAX_ANSWER_BYTES) {
    throw overLimit("note_too_large", `The note is larger than ${MAX_ANSWER_BYTES / 1024} KiB.`, "Shorten it first.");
  }
  const title = clip(`Notes from branch ${plainLine(note.branch)}`, 200);
  const request = { idempotencyKey: digest([note.branch, body]), input: null };

  const thread = await scope.records.write(scope, { ...request, operation: "branch note" }, () =>
    newThread(title, body),
  );
  const memory = await scope.records.write(scope, { ...request, operation: "branch memory" }, async () => {
    const { id, revision } = await scope.records.get(project.id, thread.id);
    return newMemory(scope, {
      title,
      body,
      category: "note",
      tags: ["branch"],
      legacyId: null,
      sources: [{ kind: "thread", id, revision }],
    });
  });
  return {
    projectId: project.id,
    memoryId: memory.id,
    threadId: thread.id,
    url: recordUrl(app, memory),
    created: !memory.replayed,
  };
}
