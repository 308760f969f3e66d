import { createHmac } from "node:crypto";
import { join } from "node:path";
import type { Paths } from "../../system/paths.ts";
import { lastingSecret, sameSecret } from "../../system/secrets.ts";

/** Secret proofs of ownership. They are derived from a record's id, so none is ever stored. */
export class Handles {
  private readonly key: string;

  constructor(paths: Paths) {
    this.key = lastingSecret(join(paths.data, "handle-key"));
  }

  /** A fingerprint that nobody without the key can make, or test a guess against. */
  sign(text: string): string {
    return createHmac("sha256", this.key).update(text).digest("base64url").slice(0, 32);
  }

  issue(id: string): string {
    return `${id}.${this.sign(id)}`;
  }

  /** The id that a handle was issued for, or undefined if we did not issue it. */
  open(handle: string | undefined): string | undefined {
    const id = handle?.split(".")[0];
    return handle && id && sameSecret(this.issue(id), handle) ? id : undefined;
  }
}
