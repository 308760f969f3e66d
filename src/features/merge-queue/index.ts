export * from "./land-operations.ts";
export * from "./queue-operations.ts";
export { QueueStore } from "./store.ts";
export {
  type DecisionView,
  describeEntries,
  type EntryView,
  entryView,
  isLeftToPerson,
  type TrialView,
} from "./view.ts";
