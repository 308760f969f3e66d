import { z } from "zod";
import { line } from "../../core/operations/fields.ts";
import { isoTime } from "../../system/time.ts";
import { PERMISSIONS, type Token } from "./tables.ts";
import { type IssuedToken, tokenState } from "./tokens.ts";

export const idField: z.ZodString = line(100);
export const nameField: z.ZodString = line(100).trim().min(1);
export const permissionsField = z.array(z.enum(PERMISSIONS));
export const lifetimeField: z.ZodInt = z
  .int()
  .min(1)
  .max(366 * 86_400);

export const principalView = z.object({ id: z.string(), kind: z.enum(["owner", "agent", "person"]), name: z.string() });
export const projectView = z.object({ id: z.string(), name: z.string(), repository: z.string().nullable() });
export const grantedProjectView = projectView.extend({ permissions: permissionsField });
export const grantView = z.object({ principalId: z.string(), projectId: z.string(), permissions: permissionsField });

export const tokenView = z.object({
  tokenId: z.string(),
  principalId: z.string(),
  kind: z.string(),
  label: z.string().nullable(),
  state: z.enum(["active", "expired", "revoked"]),
  createdAt: z.string(),
  expiresAt: z.string().nullable(),
});

/** The only place where a secret is ever shown. */
export const issuedView = tokenView.extend({ token: z.string() });

export function describeToken(token: Token): z.output<typeof tokenView> {
  const { id: tokenId, principalId, kind, label, createdAt, expiresAt } = token;
  return {
    tokenId,
    principalId,
    kind,
    label,
    state: tokenState(token),
    createdAt: isoTime(createdAt),
    expiresAt: expiresAt === null ? null : isoTime(expiresAt),
  };
}

export function describeIssuedToken({ token, secret }: IssuedToken): z.output<typeof issuedView> {
  return { ...describeToken(token), token: secret };
}
