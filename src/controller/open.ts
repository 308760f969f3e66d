import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { App } from "../core/app.ts";
import type { Caller } from "../core/callers/caller.ts";
import { conflict } from "../core/errors.ts";
import { Dispatcher } from "../core/operations/dispatch.ts";
import { FEATURES, MIGRATIONS } from "../features/index.ts";
import { type Restored, restoreBackup } from "../features/maintenance/index.ts";
import { type ControllerRecord, findController } from "../system/controller/record.ts";
import { trySingletonLock } from "../system/controller/singleton-lock.ts";
import { openDatabase } from "../system/database/open.ts";
import { makePrivateFolder } from "../system/files.ts";
import { DATABASE_FILE, type Paths } from "../system/paths.ts";

const LOCK_WAIT_MS = 30_000;

/** Takes the singleton lock for the rest of this process, or returns the controller that has it. */
export async function lockOrFindController(paths: Paths): Promise<ControllerRecord | undefined> {
  const folder = dirname(paths.controllerRecord);
  makePrivateFolder(folder);
  const deadline = performance.now() + LOCK_WAIT_MS;
  // The holder may be a short command, or a controller that is just starting or stopping.
  while (!(await trySingletonLock(join(folder, "controller.lock")))) {
    const controller = await findController(paths);
    if (controller) return controller;
    if (performance.now() > deadline) {
      const message = `Another command has held the lock in ${folder} for ${LOCK_WAIT_MS / 1000} s.`;
      throw conflict("locked", message, "Wait for it to end, and try again.");
    }
    await delay(25 + 50 * Math.random());
  }
  return undefined;
}

/** Opens the database and loads every feature's state. The caller holds the singleton lock. */
export async function openApp(paths: Paths): Promise<App> {
  makePrivateFolder(paths.data);
  makePrivateFolder(paths.state);
  const app = new App(paths, await openDatabase(join(paths.data, DATABASE_FILE), MIGRATIONS), FEATURES);
  for (const feature of FEATURES) await feature.open?.(app);
  return app;
}

/** Runs one operation in this process, for a short command that holds the lock. */
export async function dispatchHere(paths: Paths, name: string, input: unknown, caller: Caller): Promise<unknown> {
  return (await (await openApp(paths)).use(Dispatcher).dispatch(name, input, caller)).body;
}

/** A restore is not an operation, because it has to work on a database that cannot be opened. */
export async function restoreHere(paths: Paths, file: string): Promise<Restored> {
  const controller = await lockOrFindController(paths);
  if (!controller) return restoreBackup(paths, file, MIGRATIONS);
  const message = `The controller (pid ${controller.pid}) is using the data.`;
  throw conflict("controller_running", message, "Run `wts stop`, then this command again.");
}
