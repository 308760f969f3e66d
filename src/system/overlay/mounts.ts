// Linux's tables of what is mounted and of the sockets that have a path.
import { readFileSync } from "node:fs";

export interface Mount {
  path: string;
  type: string;
  /** Such as `rw` and `nosuid`. */
  flags: string[];
}

/** These tables write a space as `\040`. */
function fromOctal(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, digits: string) => String.fromCharCode(Number.parseInt(digits, 8)));
}

export function toOctal(field: string): string {
  return field.replace(/[\0- \\]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`);
}

/** Of several mounts at one path, only the last can be seen. */
export function listMounts(): Mount[] {
  const lines = readFileSync("/proc/self/mountinfo", "utf8").trimEnd().split("\n");
  const mounts = lines.map((line) => {
    const fields = line.split(" ");
    const [path = "", flags = ""] = fields.slice(4);
    return { path: fromOctal(path), type: fields[fields.indexOf("-") + 1] ?? "", flags: flags.split(",") };
  });
  return [...new Map(mounts.map((mount) => [mount.path, mount])).values()];
}

/** Some may have been deleted since they were bound. */
export function listSocketPaths(): string[] {
  const bound = readFileSync("/proc/net/unix", "utf8").matchAll(/^(?:\S+ +){7}(\/.*)$/gm);
  return [...new Set([...bound].flatMap(([, path]) => path ?? []))];
}
