import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { join } from "node:path";
import { readTextFile, writeAtomically } from "./files.ts";
import { MCP_TOKEN_FILE, type Paths } from "./paths.ts";

/** Hex, so that it never starts with a dash. */
export function randomSecret(): string {
  return randomId(24);
}

export function randomId(bytes = 4): string {
  return randomBytes(bytes).toString("hex");
}

/** A 96-bit fingerprint of any JSON value. */
export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 24);
}

export function sameSecret(a: string, b: string): boolean {
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(hash(a), hash(b));
}

/** Reads the secret kept in `file`, making one at first use. Only the holder of the singleton lock may call it. */
export function lastingSecret(file: string): string {
  const kept = readTextFile(file)?.trim();
  if (kept) return kept;
  const secret = randomSecret();
  writeAtomically(file, `${secret}\n`);
  return secret;
}

export function mcpTokenFile(paths: Paths): string {
  return join(paths.data, MCP_TOKEN_FILE);
}
