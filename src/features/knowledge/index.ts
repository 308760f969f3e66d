export { type BranchNote, type ProposedNote, proposeBranchNote } from "./branch-notes.ts";
export { exportContext, getTaskContext } from "./context-operations.ts";
export { callKnowledge, KNOWLEDGE_OPERATIONS } from "./feature.ts";
export { approveMemory, archiveMemory, restoreMemory } from "./memory-operations.ts";
export {
  type CheckedSource,
  KINDS,
  type Kind,
  type RecordDetail,
  type RecordSummary,
  type Source,
  type State,
} from "./model.ts";
export * from "./read-operations.ts";
export type { ContextEntry, TaskContext } from "./task-context.ts";
export { taskFromThread, updateThread } from "./work-operations.ts";
