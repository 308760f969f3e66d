import type { App } from "../core/app.ts";
import type { Caller, Identity } from "../core/callers/caller.ts";
import { CredentialSignals } from "../core/callers/credentials.ts";
import { invalid, unauthorized } from "../core/errors.ts";
import { CALLER_HEADERS, type CallerHeaders, ENVIRONMENT_HEADER } from "../core/operations/protocol.ts";
import { authenticators } from "../core/slots.ts";
import { Pairing } from "../features/devices/index.ts";
import { localProof } from "../system/controller/local-proof.ts";
import { digest, lastingSecret, mcpTokenFile, sameSecret } from "../system/secrets.ts";
import { clip, plainLine } from "../system/text.ts";
import { readCallBody } from "./call-body.ts";

function readCallerHeaders(headers: Headers): CallerHeaders {
  const values: CallerHeaders = {};
  for (const [key, name] of Object.entries(CALLER_HEADERS)) {
    try {
      values[key as keyof CallerHeaders] =
        decodeURIComponent(headers.get(name) ?? "").replaceAll("\0", "") || undefined;
    } catch {
      throw invalid(
        "invalid_header",
        `The ${name} header is not percent-encoded UTF-8.`,
        "Encode it, or leave it out.",
      );
    }
  }
  return values;
}

/** Tells who is calling. There is no cookie: cookies ignore ports, so every dev server would be sent it. */
export class Authentication {
  private mcpToken: string;

  constructor(private readonly app: App) {
    const file = mcpTokenFile(app.paths);
    this.mcpToken = lastingSecret(file);
    app.events.subscribe([{ topic: "mcp-token" }], () => {
      this.mcpToken = lastingSecret(file);
      app.use(CredentialSignals).outdate("mcp-token");
    });
  }

  async authenticate({ headers }: Request, via: Exclude<Caller["via"], "controller">): Promise<Caller> {
    const token = headers.get("authorization")?.match(/^Bearer +(\S+)$/i)?.[1];
    const described = readCallerHeaders(headers);
    const address = headers.get("host")?.toLowerCase() ?? "";
    const identity = await this.identify(token, via === "mcp" ? "mcp" : "dashboard", address, described);
    if (!identity) {
      const hint = via === "mcp" ? "`wts config mcp` prints the token." : "`wts open` gives a new pairing link.";
      throw unauthorized(
        "unauthorized",
        token ? "This token is not valid, or no longer." : "A bearer token is needed.",
        hint,
      );
    }
    const { directory, searchPath, credential } = described;
    return { ...identity, via, directory, searchPath, credential };
  }

  /** The caller of an operation, with its variables, and the JSON text that it sent. */
  async readCall(request: Request, via: "api" | "mcp"): Promise<{ caller: Caller; text: string }> {
    const caller = await this.authenticate(request, via);
    const { environment, text } = await readCallBody(request);
    const isLocal = sameSecret(request.headers.get(ENVIRONMENT_HEADER) ?? "", localProof(this.app.use(Pairing).token));
    return { caller: isLocal ? { ...caller, environment } : caller, text };
  }

  private async identify(
    token: string | undefined,
    listener: "dashboard" | "mcp",
    address: string,
    { clientId, clientName }: CallerHeaders,
  ): Promise<Identity | undefined> {
    if (token && sameSecret(token, this.mcpToken)) {
      const name = clip(plainLine(clientName ?? "an MCP client"), 80);
      const outdated = this.app.use(CredentialSignals).signalFor("mcp-token");
      return clientId
        ? { role: "agent", id: `client:${digest(clientId)}`, name, outdated }
        : { role: "agent", id: "mcp", name, shared: true, outdated };
    }
    for (const authenticate of this.app.contributions(authenticators)) {
      const identity = await authenticate(token, listener, this.app, address);
      if (identity) return identity;
    }
    return undefined;
  }
}
