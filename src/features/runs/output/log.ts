import { closeSync, openSync, readSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { App } from "../../../core/app.ts";
import { Log } from "../../../system/log.ts";

/** A log is this file and its predecessor, so at least this much of a run's last output is kept. */
export const LOG_FILE_BYTES = 32 * 1024 * 1024;
const CHUNK_BYTES = 256 * 1024;
const TAIL = { maxLines: 200, maxBytes: 16 * 1024, colour: true };
const NEWLINE = 10;

export interface Chunk {
  /** As printed, escape sequences included. */
  lines: string[];
  cursor: number;
  /** Output before these lines is no longer kept. */
  skipped: boolean;
}

export function logFile(app: App, runId: string): string {
  return join(app.paths.state, "runs", `${runId}.log`);
}

export function openLog(app: App, runId: string): Log {
  return new Log(logFile(app, runId), () => app.events.publish({ topic: "run-logs", subject: runId }), LOG_FILE_BYTES);
}

export function readTail(log: Log): string[] {
  return log.read(TAIL).lines;
}

function fileSize(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

export function bytesOnDisk(file: string): number {
  return fileSize(file) + fileSize(`${file}.1`);
}

export function deleteLog(file: string): void {
  for (const path of [file, `${file}.1`]) rmSync(path, { force: true });
}

function readBytes(file: string, position: number, length: number): Buffer {
  if (length <= 0) return Buffer.alloc(0);
  const buffer = Buffer.allocUnsafe(length);
  const descriptor = openSync(file, "r");
  try {
    return buffer.subarray(0, readSync(descriptor, buffer, 0, length, position));
  } finally {
    closeSync(descriptor);
  }
}

/** Reads from `after` in a log that has received `total` bytes, or from the oldest byte that is still kept. */
export function readLogBytes(file: string, total: number, after: number): { from: number; bytes: Buffer } {
  const newer = total - fileSize(file);
  const older = newer - fileSize(`${file}.1`);
  const from = Math.min(Math.max(after, older), total);
  const to = Math.min(from + CHUNK_BYTES, total);
  const bytes = Buffer.concat([
    readBytes(`${file}.1`, from - older, Math.min(to, newer) - from),
    readBytes(file, Math.max(from - newer, 0), to - Math.max(from, newer)),
  ]);
  return { from, bytes };
}

/** As `readLogBytes`, in lines. An unfinished last line is held back until the log is `complete`. */
export function readLogChunk(file: string, total: number, after: number, complete: boolean): Chunk {
  let { from, bytes } = readLogBytes(file, total, after);
  const to = from + bytes.length;
  const whole = bytes.lastIndexOf(NEWLINE) + 1;
  const isOneLongLine = whole === 0 && bytes.length === CHUNK_BYTES;
  if (!isOneLongLine && !(complete && to === total)) bytes = bytes.subarray(0, whole);
  const lines = bytes.length === 0 ? [] : bytes.toString().replace(/\n$/, "").split("\n");
  return {
    // A carriage return redraws the line: only its last state is worth showing.
    lines: lines.map((line) => line.trimEnd()).map((line) => line.slice(line.lastIndexOf("\r") + 1)),
    cursor: from + bytes.length,
    skipped: after < from,
  };
}

/** The lines of a whole log from a cursor on, in portions that leave the controller room for other work. */
export async function* readLogLines(file: string, total: number, start: number): AsyncGenerator<string[]> {
  for (let cursor = start; cursor < total; await setImmediate()) {
    const chunk = readLogChunk(file, total, cursor, true);
    if (chunk.cursor === cursor) return;
    cursor = chunk.cursor;
    yield chunk.lines;
  }
}
