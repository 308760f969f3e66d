import { changeDetectors } from "../../core/events/change-detectors.ts";
import type { Feature } from "../../core/feature.ts";
import { factsProviders } from "../projects/index.ts";
import { firstLines } from "./first-lines.ts";
import { getNoteVersion, listNoteVersions, restoreNoteVersion } from "./history-operations.ts";
import { noteChanges } from "./note-changes.ts";
import { getBranchContext, getBranchNote, promoteBranchContext, saveBranchContext } from "./operations.ts";

export const contextFeature: Feature = {
  operations: [
    getBranchContext,
    getBranchNote,
    saveBranchContext,
    promoteBranchContext,
    listNoteVersions,
    getNoteVersion,
    restoreNoteVersion,
  ],
  contributions: [factsProviders.provide(firstLines), changeDetectors.provide(noteChanges)],
};
