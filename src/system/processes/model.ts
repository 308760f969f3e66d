export interface ProcessInfo {
  pid: number;
  parent: number;
  /** The session id; the process group where the system does not tell it. */
  session: number;
  /** Opaque. With the pid and the boot id, it names one process for good. */
  startTime: string;
  zombie: boolean;
  /** The system is taking it down, which can last tens of milliseconds. Linux only. */
  exiting?: boolean;
  /** Linux only. */
  usage?: { memoryBytes: number; cpuSeconds: number };
}

export interface ListeningSocket {
  pid: number;
  port: number;
  /** Where to connect to reach it, best first. */
  hosts: string[];
}

/** The values of those `NAME=value` words that have this name. */
export function findValues(words: string[], name: string): string[] {
  return words.filter((word) => word.startsWith(`${name}=`)).map((word) => word.slice(name.length + 1));
}

/** What the system knows of processes. One that is gone, or another user's, reads as empty. */
export interface ProcessTable {
  /** It asks a program, which a sandbox may refuse to run. Every process then reads as gone. */
  canFail?: boolean;
  bootId(): Promise<string>;
  list(): Promise<ProcessInfo[]>;
  get(pid: number): Promise<ProcessInfo | undefined>;
  commandLine(pid: number): Promise<string[]>;
  /** Of every process, in one go. */
  commandLines(): Promise<Map<number, string[]>>;
  /** `startTime` on the clock, to the second. */
  startedAt(info: ProcessInfo): number;
  directory(pid: number): Promise<string | undefined>;
  /** What each of these processes has for a variable. Several values, where `ps` cannot tell it from an argument. */
  readVariable(pids: number[], name: string): Promise<Map<number, string[]>>;
  /** Whether a process has its working directory in one of these folders, or a file in them open. Give real paths. */
  isAnyOpen(folders: string[]): Promise<boolean>;
  /** The files in this folder that a process has open for writing. Give a real path. */
  listWritten(folder: string): Promise<string[]>;
  listeners(pids: number[]): Promise<ListeningSocket[]>;
}
