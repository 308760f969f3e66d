import { accessSync, constants, lstatSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import { type AppError, conflict, forbidden, invalid, notFound } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import { defineOperation } from "../../core/operations/operation.ts";
import { isDirectory, makePrivateFolder, realPath } from "../../system/files.ts";
import { DATABASE_FILE, isInside, type Paths } from "../../system/paths.ts";
import { listDatabaseProbes } from "../databases/index.ts";
import { BACKUPS_FOLDER, integrityProblem, writeBackup } from "./backup-file.ts";
import { checkSchema, errorFinding, type Finding, okFinding, runCheck } from "./check.ts";
import { checkProjects } from "./project-checks.ts";

function assertWritable(folder: string): void {
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    throw forbidden("not_writable", `You cannot write to ${folder}.`, "Choose another folder.");
  }
}

function notAFile(path: string): AppError {
  return invalid("not_a_file", `${path} is not a regular file.`, "Name a file, such as wts-backup.db.");
}

function backupTarget(paths: Paths, wanted: string, force: boolean): string {
  const backups = join(realPath(paths.data) ?? paths.data, BACKUPS_FOLDER);
  makePrivateFolder(backups);
  const folder = realPath(dirname(wanted));
  if (!folder || !isDirectory(folder)) {
    throw notFound("folder_missing", `${dirname(wanted)} is not a folder.`, "Make it, or check the path.");
  }
  const file = join(folder, basename(wanted));
  const existing = lstatSync(file, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw notAFile(file);
  const ownFolders = [paths.data, paths.state, dirname(paths.controllerRecord)].map((path) => realPath(path) ?? path);
  if (!isInside(backups, file) && ownFolders.some((own) => isInside(own, file))) {
    throw invalid(
      "own_folder",
      `${file} is among the controller's own files.`,
      `Choose another folder, or ${backups}.`,
    );
  }
  if (existing && !force) throw conflict("file_exists", `${file} exists.`, "Choose another name, or add --force.");
  assertWritable(folder);
  return file;
}

export const createBackup = defineOperation({
  name: "create_backup",
  summary: "Write a consistent copy of the database and the data folder's other files to one private file.",
  input: z.object({ file: line(4096), force: z.boolean().default(false).describe("Replace the file if it exists.") }),
  output: z.object({ file: z.string(), bytes: z.int() }),
  permission: "person",
  effect: "write",
  async handler({ file: given, force }, { app, caller, about }) {
    // `resolve` drops the slash, and a file would take the name that was meant for a folder.
    if (given.endsWith("/")) throw notAFile(given);
    const file = backupTarget(app.paths, resolve(caller.directory ?? "/", given), force);
    about(file);
    await writeBackup(app, file);
    return { file, bytes: statSync(file).size };
  },
});

async function checkDatabase({ db, paths }: App): Promise<Finding> {
  const file = join(paths.data, DATABASE_FILE);
  const problem = await integrityProblem(db.$client).catch(({ message }: Error) => message);
  if (!problem) return okFinding(`${file} passes its integrity check.`);
  const fix = `Run \`wts stop\`, then \`wts backup restore FILE\`. Automatic backups are in ${join(paths.data, BACKUPS_FOLDER)}.`;
  return errorFinding(`${file} is damaged: ${problem}`, fix);
}

export const checkData = defineOperation({
  name: "check_data",
  summary:
    "Check the database's integrity, and each project's command and port. `wts doctor` adds the machine's checks.",
  input: z.object({}),
  output: z.object({ checks: z.array(checkSchema) }),
  permission: "agent",
  effect: "read",
  async handler(_, call) {
    const own = await runCheck("database", () => checkDatabase(call.app));
    const projects = await checkProjects(call);
    const probes = await listDatabaseProbes(call.app);
    const sources = probes.map(({ label, probe }) => runCheck(label, async () => okFinding(await probe())));
    return { checks: [own, ...projects, ...(await Promise.all(sources))] };
  },
});
