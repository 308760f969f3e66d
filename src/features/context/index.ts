export { readNote } from "../../notes/read.ts";
export { saveNote } from "../../notes/save.ts";
export type { Note } from "../../notes/store.ts";
export type { Briefing } from "./briefing.ts";
export * from "./history-operations.ts";
export * from "./operations.ts";
export { dropReports } from "./overview.ts";
