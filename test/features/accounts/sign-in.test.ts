import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { MAX_GUESSES } from "../../../src/features/accounts/limits.ts";
import { listen } from "../../../src/system/ports.ts";
import { auth, invite, PASSWORD, signedIn, startProvider, turnOnAccounts } from "../../support/accounts.ts";
import { findProgram, ROOT } from "../../support/programs.ts";
import { freePort, request, Sandbox, until } from "../../support/sandbox.ts";

const whoIs = async (box, token) => (await box.api("get_own_account", {}, { token })).body;
const statusFor = async (box, token) => (await box.api("ping", {}, { token })).status;
const signIn = (box, email, password = PASSWORD, headers = {}) =>
  auth(box, "sign-in", { email, password }, { headers });

/** An open event stream. `ended` resolves when the controller closes it. */
async function openStream(box, token) {
  const { url } = await box.controller();
  const stop = new AbortController();
  box.defer(() => stop.abort());
  const response = await fetch(`${url}/api/events`, {
    headers: { authorization: `Bearer ${token}` },
    signal: stop.signal,
  });
  expect(response.status).toBe(200);
  const stream = { isOpen: true };
  stream.ended = response
    .text()
    .catch(() => {})
    .then(() => (stream.isOpen = false));
  return stream;
}

test("an invitation works once and until it expires, and there is no other way to an account", async () => {
  await using box = new Sandbox();
  await box.project();
  const ada = await invite(box, "Ada", { app: "operator" });
  const late = await invite(box, "Late", { app: "viewer" }, { expiresIn: "1ms" });
  const accept = ({ invitation }, password = PASSWORD) => auth(box, "accept", { invitation, password });

  expect((await auth(box, "form", { invitation: ada.invitation })).body).toContain("runs any code as this machine");
  expect((await signIn(box, ada.email)).body.error.code).toBe("wrong_password");
  expect((await accept(ada, "short")).body.error.code).toBe("password_length");
  const twice = await Promise.all([accept(ada), accept(ada)]);
  expect(twice.map(({ status }) => status).sort()).toEqual([200, 404]);
  const { token } = twice.find(({ status }) => status === 200).body;
  expect(await whoIs(box, token)).toMatchObject({ name: "Ada", roles: [{ name: "app", role: "operator" }] });

  for (const invitation of [late.invitation, ada.invitation, "made-up", ""]) {
    expect((await accept({ invitation })).body.error.code).toBe("invitation_ended");
    expect((await auth(box, "form", { invitation })).body).toContain("This link no longer works");
  }
  const { url, mcpUrl } = await box.controller();
  const body = JSON.stringify({ name: "Eve", email: "eve@example.com", password: PASSWORD });
  for (const path of ["/auth/sign-up", "/auth/sign-up/email", "/api/auth/sign-up/email"]) {
    expect((await request(url + path, { method: "POST", body })).status, path).toBe(404);
  }
  const { accounts } = await box.json(box.home, "account", "list");
  expect(accounts.map(({ name, state }) => `${name} ${state}`)).toEqual(["Ada active", "Late expired"]);

  const fromDevServer = await signIn(box, ada.email, PASSWORD, { origin: "http://localhost:3000" });
  expect(fromDevServer.body.error.code).toBe("wrong_origin");
  expect((await request(mcpUrl, { method: "POST", headers: { authorization: `Bearer ${token}` } })).status).toBe(401);
  expect((await box.api("invite_account", { email: "eve@example.com" }, { token })).status).toBe(403);
});

test("a copy of the database opens no account", async () => {
  await using box = new Sandbox();
  const [ada, bob] = [await signedIn(box, "Ada"), await invite(box, "Bob")];
  await box.wts(box.home, "stop");
  const files = readdirSync(box.dataDir).filter((name) => name.startsWith("store.db"));
  const stored = files.map((name) => readFileSync(join(box.dataDir, name), "latin1")).join("");
  const [session, signature] = Buffer.from(ada.token.replace("wts_account_", ""), "base64url").toString().split(".");
  expect(stored).toContain(session);
  for (const secret of [PASSWORD, bob.invitation, signature]) expect(stored).not.toContain(secret);
  expect(await statusFor(box, `wts_account_${Buffer.from(session).toString("base64url")}`)).toBe(401);
  expect(await statusFor(box, ada.token)).toBe(200);
});

test("a sign-out ends one session, a new password the others, and a removal all, with their streams", async () => {
  await using box = new Sandbox();
  await box.project();
  const [ada, bob] = [await signedIn(box, "Ada", { app: "viewer" }), await signedIn(box, "Bob")];
  const phone = (await signIn(box, " ADA@example.com ")).body.token;
  const [onPhone, onDesk, bobs] = await Promise.all(
    [phone, ada.token, bob.token].map((token) => openStream(box, token)),
  );

  await auth(box, "sign-out", {}, { token: phone });
  await onPhone.ended;
  expect(await statusFor(box, phone)).toBe(401);
  expect(await statusFor(box, ada.token)).toBe(200);
  expect(onDesk.isOpen).toBe(true);

  const change = (currentPassword) => auth(box, "password", { currentPassword, newPassword: `${PASSWORD}!` }, ada);
  expect((await change("not the password")).body.error.code).toBe("wrong_current_password");
  const { token } = (await change(PASSWORD)).body;
  await onDesk.ended;
  expect(await statusFor(box, ada.token)).toBe(401);
  expect((await signIn(box, ada.email)).status).toBe(401);

  const beforePromotion = await openStream(box, token);
  await box.json(box.home, "account", "roles", "ada", "app=reviewer");
  await beforePromotion.ended;
  expect((await whoIs(box, token)).roles[0].role).toBe("reviewer");

  const beforeRemoval = await openStream(box, token);
  await box.json(box.home, "account", "remove", ada.email);
  await beforeRemoval.ended;
  expect(await statusFor(box, token)).toBe(401);
  expect((await signIn(box, ada.email, `${PASSWORD}!`)).status).toBe(401);
  expect(bobs.isOpen).toBe(true);

  const { entries } = (await box.api("list_audit")).body;
  expect(entries.filter(({ actor }) => actor === "Ada").map(({ action }) => action)).toEqual([
    "change_password",
    "sign_in",
    "sign_in",
  ]);
});

test("guesses are limited, also many at once, and the owner recovers from the machine", async () => {
  await using box = new Sandbox();
  const [owner, bob] = [await signedIn(box, "Olga", "owner"), await signedIn(box, "Bob")];
  const guesses = await Promise.all(
    // With no proxy in front, that header is not believed.
    Array.from({ length: 12 }, (_, n) => signIn(box, owner.email, `guess ${n}`, { "x-forwarded-for": `10.0.0.${n}` })),
  );
  expect(guesses.filter(({ status }) => status === 401)).toHaveLength(MAX_GUESSES.byAddressForAccount);
  expect(guesses.filter(({ status }) => status === 429)).toHaveLength(12 - MAX_GUESSES.byAddressForAccount);
  const refused = await signIn(box, owner.email, PASSWORD, { "accept-language": "pl" });
  expect(refused.body.error.code).toBe("too_many_guesses");
  expect(refused.body.shown).toContain("Spróbuj ponownie za 15 min");
  expect((await signIn(box, bob.email)).status).toBe(200);

  const asAgent = { env: { CLAUDECODE: "1" } };
  expect((await box.failure(box.home, "account", "recover", asAgent)).code).toBe("forbidden");
  const { url } = await box.json(box.home, "account", "recover");
  expect(await statusFor(box, owner.token)).toBe(401);
  await auth(box, "accept", { invitation: new URL(url).hash.slice(1), password: "another long password" });
  expect((await signIn(box, owner.email)).status).toBe(401);
  const { token } = (await signIn(box, owner.email, "another long password")).body;
  expect((await box.api("list_accounts", {}, { token })).body.accounts).toHaveLength(2);
});

test("behind a proxy, each client has its own share of guesses, and an account has one in all", async () => {
  await using box = new Sandbox();
  const started = box.spawn(box.home, [...box.command, "start", "--public-url", "https://team.localhost"]);
  await until(() => started.output.stdout.includes("team.localhost"));
  const ada = await signedIn(box, "Ada");
  expect(ada.url).toStartWith("https://team.localhost/auth/invitation#");
  // Too long to be anyone's password, so it costs no hashing.
  const wrong = "x".repeat(200);
  const from = async (address, email, password = wrong) =>
    (await signIn(box, email, password, { "x-forwarded-for": `10.9.9.9, ${address}` })).status;

  for (let n = 0; n < MAX_GUESSES.byAddress; n++) expect(await from("10.0.0.1", `nobody${n}@example.com`)).toBe(401);
  expect(await from("10.0.0.1", ada.email, PASSWORD)).toBe(429);
  expect(await from("10.0.0.2", ada.email, PASSWORD)).toBe(200);
  for (let n = 0; n < MAX_GUESSES.forAccount; n++) expect(await from(`10.0.1.${n}`, ada.email)).toBe(401);
  expect(await from("10.0.0.3", ada.email, PASSWORD)).toBe(429);
  expect(await statusFor(box, ada.token)).toBe(200);
});

test("other modes keep accounts, sessions and invitations, and let none of them in", async () => {
  await using box = new Sandbox();
  const { main } = await box.project();
  const [ada, bob] = [await signedIn(box, "Ada", { app: "reviewer" }), await invite(box, "Bob")];
  const { accounts } = await box.json(main, "account", "list");
  const stream = await openStream(box, ada.token);

  await box.json(main, "auth", "mode", "scoped");
  await stream.ended;
  expect(await statusFor(box, ada.token)).toBe(401);
  expect((await signIn(box, ada.email)).body.error.code).toBe("accounts_off");
  expect((await box.failure(main, "account", "invite", "eve@example.com")).code).toBe("accounts_off");
  expect((await box.failure(main, "account", "recover", "Ada")).code).toBe("accounts_off");
  await box.json(main, "auth", "mode", "open");
  const { token } = await box.json(main, "auth", "mode", "token");
  expect(await statusFor(box, ada.token)).toBe(401);
  await box.killController();
  await box.json(main, "auth", "mode", "better-auth", { env: { WORKTREE_SWITCHER_OWNER_TOKEN: token } });

  expect((await box.json(main, "account", "list")).accounts).toEqual(accounts);
  expect((await whoIs(box, ada.token)).name).toBe("Ada");
  expect((await auth(box, "accept", { invitation: bob.invitation, password: PASSWORD })).status).toBe(200);
  expect((await box.json(main, "up")).state).toBe("running");
  expect((await box.api("list_projects", {}, { token: (await box.controller()).mcpToken })).status).toBe(200);
});

test("under Deno a person signs in, and Better Auth sends no telemetry", async () => {
  await using box = new Sandbox();
  const heard = [];
  const collector = createServer((request, response) => response.end(String(heard.push(request.url))));
  const port = await freePort();
  await listen(collector, port, "127.0.0.1");
  box.defer(() => collector.close());
  box.env.DENO_NO_UPDATE_CHECK = "1";
  const env = { BETTER_AUTH_TELEMETRY: "1", BETTER_AUTH_TELEMETRY_ENDPOINT: `http://127.0.0.1:${port}` };
  const deno = [findProgram("deno"), "run", "-A", join(ROOT, "src/main.ts")];
  // A service keeps its variables.
  const started = box.spawn(box.home, [...deno, "service", "run"], { env });
  await until(() => readFileSync(join(box.stateDir, "controller.json")));
  await turnOnAccounts(box);
  const ada = await signedIn(box, "Ada");
  expect((await whoIs(box, (await signIn(box, ada.email)).body.token)).name).toBe("Ada");
  expect(heard).toEqual([]);
  expect(started.output.stderr).toBe("");
});

test("a session that a browser keeps is of no use once the dashboard has another address", async () => {
  await using box = new Sandbox();
  box.env.WORKTREE_SWITCHER_PORT = String(await freePort());
  const script = await signedIn(box, "Olga", "owner");
  const { token } = (await signIn(box, script.email, PASSWORD, { origin: (await box.controller()).url })).body;
  await box.json(box.home, "stop");
  expect(await statusFor(box, token)).toBe(200);

  await box.json(box.home, "stop");
  box.env.WORKTREE_SWITCHER_PORT = String(await freePort());
  expect(await statusFor(box, token)).toBe(401);
  expect(await statusFor(box, script.token)).toBe(200);
});

/** Goes through the provider as a browser would, and returns what the page then sends to finish the sign-in. */
async function visitProvider(box, email, invitation) {
  let { url, state } = (await auth(box, "provider/start")).body;
  const cookies = [];
  while (!url.includes("/auth/callback?")) {
    const form = url.includes("/interaction/") && { method: "POST", body: new URLSearchParams({ who: email }) };
    const { headers } = await fetch(url, { redirect: "manual", headers: { cookie: cookies.join("; ") }, ...form });
    cookies.push(...headers.getSetCookie().map((cookie) => cookie.split(";")[0]));
    url = new URL(headers.get("location"), url).href;
  }
  return { query: new URL(url).search, state, invitation };
}

test("no sign-in through the provider outlasts a recovery that comes while it is finished", async () => {
  await using box = new Sandbox();
  await startProvider(box, (await box.controller()).url);
  let { email, invitation } = await invite(box, "Ada", "owner");
  for (let round = 0; round < 2; round++) {
    const first = await auth(box, "provider/finish", await visitProvider(box, email, invitation));
    expect(await statusFor(box, first.body.token)).toBe(200);
    const visits = await Promise.all(Array.from({ length: 4 }, () => visitProvider(box, email)));
    const finishing = visits.map((visit) => auth(box, "provider/finish", visit));
    await Promise.race(finishing);
    invitation = new URL((await box.api("recover_account", { account: email })).body.url).hash.slice(1);
    const tokens = (await Promise.all(finishing)).flatMap(({ body }) => body.token ?? []);
    expect(tokens).not.toEqual([]);
    for (const token of tokens) expect(await statusFor(box, token)).toBe(401);
  }
});
