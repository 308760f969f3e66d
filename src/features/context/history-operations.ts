import { z } from "zod";
import { defineOperation } from "../../core/operations/operation.ts";
import { pageInput, pageOutput, paginate, shortenPage } from "../../core/operations/paging.ts";
import { earlierVersion, earlierVersions } from "../../notes/read.ts";
import { saveNote } from "../../notes/save.ts";
import { notePreview } from "../../notes/store.ts";
import { resolveScope } from "../projects/index.ts";
import { baseVersionField, noteAuthor, noteTarget, noteTargetFields, savedNote, versionField } from "./note-fields.ts";

const earlierVersionView = z.object({
  version: z.string(),
  updatedAt: z.string(),
  /** This text was sent for saving, and was then merged or refused. */
  draft: z.boolean(),
  author: z.string().optional(),
});

export const listNoteVersions = defineOperation({
  name: "list_branch_note_versions",
  summary: "List the earlier versions of a branch's note, newest first.",
  input: z.strictObject({ ...noteTargetFields, ...pageInput }),
  output: z.object({
    branch: z.string(),
    versions: z.array(earlierVersionView.extend({ preview: z.string() })),
    ...pageOutput,
  }),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  toolset: "admin",
  async handler(input, { app, caller }) {
    const { repository, branch } = await noteTarget(await resolveScope(app, input, caller), input);
    const all = (await earlierVersions(repository, branch)).map(({ content, ...rest }) => ({
      ...rest,
      preview: notePreview(content),
    }));
    const { items, ...paging } = paginate(all, input);
    return { branch, versions: items, ...paging };
  },
  shorten: (result, input) => shortenPage("versions", result, input),
});

export const getNoteVersion = defineOperation({
  name: "get_branch_note_version",
  summary: "Read an earlier version of a branch's note.",
  input: z.strictObject({ ...noteTargetFields, version: versionField }),
  output: earlierVersionView.extend({ branch: z.string(), content: z.string() }),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  toolset: "admin",
  wholeResult: true,
  async handler(input, { app, caller }) {
    const { repository, branch } = await noteTarget(await resolveScope(app, input, caller), input);
    return earlierVersion(repository, branch, input.version);
  },
});

export const restoreNoteVersion = defineOperation({
  name: "restore_branch_note",
  summary: "Make an earlier version the branch's note again. The one that it replaces is kept.",
  input: z.strictObject({ ...noteTargetFields, version: versionField, ...baseVersionField }),
  output: savedNote,
  permission: "agent",
  accounts: "reviewer",
  effect: "write",
  toolset: "admin",
  wholeResult: true,
  async handler(input, { app, caller, about }) {
    const { repository, worktree, branch } = await noteTarget(await resolveScope(app, input, caller), input);
    about(branch);
    const { content } = await earlierVersion(repository, branch, input.version);
    const note = await saveNote(repository, branch, content, { ...input, author: noteAuthor(caller) });
    app.events.publish({ topic: "context", subject: worktree.path });
    return { ...note, saved: true as const, worktree: worktree.path };
  },
});
