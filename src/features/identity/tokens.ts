import { eq, inArray } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import { CredentialSignals } from "../../core/callers/credentials.ts";
import { notFound } from "../../core/errors.ts";
import { hashSecret, randomId, randomSecret } from "../../system/secrets.ts";
import { announceAccessChange } from "./changes.ts";
import { identityTokens, type Token } from "./tables.ts";

export interface TokenRequest extends Pick<Token, "principalId" | "kind"> {
  label?: string;
  lifetimeSeconds?: number;
}

export interface IssuedToken {
  token: Token;
  secret: string;
}

export type TokenState = "active" | "expired" | "revoked";

export function tokenState({ revokedAt, expiresAt }: Token): TokenState {
  if (revokedAt !== null) return "revoked";
  return expiresAt !== null && expiresAt <= Date.now() ? "expired" : "active";
}

/** Every token ever issued, kept in memory and written through. */
export class Tokens {
  private readonly byId = new Map<string, Token>();
  private readonly byHash = new Map<string, Token>();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    for (const token of await this.app.db.select().from(identityTokens).orderBy(identityTokens.createdAt)) {
      this.remember(token);
    }
  }

  list(kind?: Token["kind"]): Token[] {
    return [...this.byId.values()].filter((token) => kind === undefined || token.kind === kind);
  }

  find(id: string): Token | undefined {
    return this.byId.get(id);
  }

  findBySecret(secret: string): Token | undefined {
    return this.byHash.get(hashSecret(secret));
  }

  /** Issues a token and, in the same commit, revokes those that it replaces. */
  async issue({ lifetimeSeconds, label, ...holder }: TokenRequest, replaced: Token[] = []): Promise<IssuedToken> {
    const { db } = this.app;
    const secret = `wts_${holder.kind}_${randomSecret()}`;
    const now = Date.now();
    const token: Token = {
      ...holder,
      id: randomId(6),
      hash: hashSecret(secret),
      label: label ?? null,
      createdAt: now,
      expiresAt: lifetimeSeconds ? now + lifetimeSeconds * 1000 : null,
      revokedAt: null,
    };
    const ending = replaced.filter(({ revokedAt }) => revokedAt === null);
    const endingIds = ending.map(({ id }) => id);
    await db.batch([
      db.insert(identityTokens).values(token),
      db.update(identityTokens).set({ revokedAt: now }).where(inArray(identityTokens.id, endingIds)),
    ]);
    for (const old of ending) this.end(old, now);
    this.remember(token);
    announceAccessChange(this.app);
    return { token, secret };
  }

  async revoke(id: string): Promise<Token> {
    const token = this.byId.get(id);
    if (!token) throw notFound("token_not_found", "No token has that id.", "`wts identity list-tokens` shows the ids.");
    const revokedAt = token.revokedAt ?? Date.now();
    await this.app.db.update(identityTokens).set({ revokedAt }).where(eq(identityTokens.id, id));
    this.end(token, revokedAt);
    announceAccessChange(this.app);
    return token;
  }

  outdatedSignal({ id }: Token): AbortSignal {
    return this.app.use(CredentialSignals).signalFor(`token:${id}`);
  }

  private end(token: Token, revokedAt: number): void {
    token.revokedAt = revokedAt;
    this.app.use(CredentialSignals).outdate(`token:${token.id}`);
  }

  private remember(token: Token): void {
    this.byId.set(token.id, token);
    this.byHash.set(token.hash, token);
  }
}
