import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Html } from "../../views/components/basics.tsx";
import type { Locale } from "../../views/i18n/locale.ts";
import { advise, translate } from "../../views/i18n/messages.ts";
import {
  Invitation,
  InvitationEnded,
  SignIn,
  SignInShell,
  type SignInWays,
} from "../../views/pages/accounts/sign-in.tsx";
import type { App } from "../core/app.ts";
import { AppError } from "../core/errors.ts";
import { parseInput } from "../core/operations/dispatch.ts";
import { parseJsonInput } from "../core/operations/json-input.ts";
import {
  assertUsesAccounts,
  describeAccount,
  findProvider,
  loadSignIn,
  MAX_PASSWORD_LENGTH,
  MIN_PASSWORD_LENGTH,
  providerName,
} from "../features/accounts/index.ts";
import { clientAddress } from "../http/client-address.ts";
import { failureResponse, httpStatus } from "../http/failure.ts";
import { chooseLocale } from "./visit.ts";

const text = z.string().max(8192);

export const PASSWORD_LENGTHS = { minlength: MIN_PASSWORD_LENGTH, maxlength: MAX_PASSWORD_LENGTH };

async function readBody<Shape extends z.ZodRawShape>(c: Context, shape: Shape): Promise<z.output<z.ZodObject<Shape>>> {
  return parseInput(c.req.path, z.object(shape), parseJsonInput(await c.req.text()));
}

function bearerToken(c: Context): string {
  return c.req.header("authorization")?.replace(/^Bearer +/i, "") ?? "";
}

function signInWays(app: App): SignInWays {
  const { settings, hasMistake } = findProvider(app.paths);
  return { provider: settings && providerName(settings), hasBadSettings: hasMistake };
}

export function renderSignIn(app: App, locale: Locale): Html {
  return <SignIn locale={locale} ways={signInWays(app)} />;
}

async function renderInvitation(app: App, locale: Locale, secret: string): Promise<Html> {
  const row = await (await loadSignIn(app)).findInvitedAccount(app, secret);
  if (!row) return <InvitationEnded locale={locale} />;
  const account = await describeAccount(app, row);
  return <Invitation locale={locale} account={account} ways={signInWays(app)} lengths={PASSWORD_LENGTHS} />;
}

/** The usual error, and beside it what the form shows in the reader's language. */
function refusal(thrown: unknown, c: Context): Response {
  if (!(thrown instanceof AppError)) return failureResponse(thrown);
  const locale = chooseLocale(c.req.raw);
  const shown = `${translate(locale, thrown.message)} ${advise(locale, thrown)}`.replaceAll("`", "");
  return c.json({ error: thrown, shown }, httpStatus(thrown));
}

/** What a browser may ask before it has a session. A session is handed over in a body, and never in a cookie. */
export function signInRoutes(app: App): Hono {
  const routes = new Hono().onError(refusal);
  const address = (c: Context): string => clientAddress(app, c);
  // The listener has checked that an Origin is one of ours.
  const origin = (c: Context): string => c.req.header("origin") ?? app.exposure?.publicUrl ?? "";
  const handOver = async (c: Context, token: string): Promise<Response> => {
    const isBrowser = c.req.header("origin") !== undefined;
    if (isBrowser) await (await loadSignIn(app)).confineSession(app, token, c.req.header("host")?.toLowerCase() ?? "");
    return c.json({ token });
  };

  routes.on("GET", ["/invitation", "/callback"], (c) => c.html(<SignInShell locale={chooseLocale(c.req.raw)} />));
  routes.use((_, next) => {
    assertUsesAccounts(app);
    return next();
  });
  routes.post("/form", async (c) => {
    const { invitation } = await readBody(c, { invitation: text.optional() });
    const locale = chooseLocale(c.req.raw);
    return c.html(
      invitation === undefined ? renderSignIn(app, locale) : await renderInvitation(app, locale, invitation),
    );
  });
  routes.post("/sign-in", async (c) => {
    const { email, password } = await readBody(c, { email: z.string().max(254), password: text });
    return handOver(c, await (await loadSignIn(app)).signInWithPassword(app, email, password, address(c)));
  });
  routes.post("/accept", async (c) => {
    const { invitation, password } = await readBody(c, { invitation: text, password: text });
    return handOver(c, await (await loadSignIn(app)).acceptWithPassword(app, invitation, password, address(c)));
  });
  routes.post("/provider/start", async (c) =>
    c.json(await (await loadSignIn(app)).startProviderSignIn(app, origin(c), address(c))),
  );
  routes.post("/provider/finish", async (c) => {
    const back = await readBody(c, { query: text, state: text.regex(/^[ -~]*$/), invitation: text.optional() });
    return handOver(c, await (await loadSignIn(app)).finishProviderSignIn(app, back, origin(c), address(c)));
  });
  routes.post("/password", async (c) => {
    const change = await readBody(c, { currentPassword: text, newPassword: text });
    return handOver(c, await (await loadSignIn(app)).changePassword(app, bearerToken(c), change, address(c)));
  });
  routes.post("/sign-out", async (c) => {
    await (await loadSignIn(app)).signOut(app, bearerToken(c));
    return c.json({});
  });
  return routes;
}
