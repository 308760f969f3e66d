import { z } from "zod";
import { limitedAccount } from "../../core/callers/caller.ts";
import { line } from "../../core/operations/fields.ts";
import { defineOperation } from "../../core/operations/operation.ts";
import { poolName } from "../projects/index.ts";
import { Cluster } from "./controller/cluster.ts";
import { PoolDispatcher } from "./controller/dispatcher.ts";
import { Roster } from "./controller/roster.ts";
import { workerKey } from "./controller/secrets.ts";
import { isLoopbackUrl, removeSetup, setUpOwnServer, useExternalServer } from "./controller/setting-up.ts";
import { encodeToken } from "./protocol/access.ts";
import { describeUser } from "./server/config.ts";
import { clusterView, describeCluster } from "./view.ts";

/** A controller that a command has just started is given this long to connect, so that its status is not a false alarm. */
const STARTING_MS = 3_000;
const workerName = z.string().regex(/^[A-Za-z0-9][\w-]{0,39}$/, "must be up to 40 letters, digits, - and _");
const fileText = z
  .string()
  .min(1)
  .max(64 * 1024);

export const initCluster = defineOperation({
  name: "init_cluster",
  summary: "Have the controller run a nats-server from the PATH, with TLS and logins, for workers to connect to.",
  input: z.strictObject({ host: line(253).optional(), port: z.int().min(1).max(65_535).optional() }),
  output: clusterView,
  permission: "person",
  effect: "write",
  async handler(input, { app, caller }) {
    await app.use(Cluster).changes.run("all", () => setUpOwnServer(app, input, caller.searchPath));
    return describeCluster(app);
  },
});

export const connectCluster = defineOperation({
  name: "connect_cluster",
  summary: "Use an existing NATS server or cluster, with JetStream, for workers.",
  input: z.strictObject({
    url: line(2_000),
    certificate: fileText.optional().describe("The PEM certificate to trust."),
    credentials: fileText.optional().describe("The text of a .creds file, or an NKey's seed."),
    login: fileText.optional().describe("USER:PASSWORD, or a token, in place of one in the URL."),
    replicas: z.int().min(1).max(5).optional(),
  }),
  output: clusterView,
  permission: "person",
  effect: "write",
  async handler(input, { app }) {
    await app.use(Cluster).changes.run("all", () => useExternalServer(app, input));
    return describeCluster(app);
  },
});

export const disconnectCluster = defineOperation({
  name: "disconnect_cluster",
  summary: "Forget the cluster, and stop the controller's own nats-server. No worker may still be invited.",
  input: z.strictObject({}),
  output: clusterView,
  permission: "person",
  effect: "destructive",
  async handler(_, { app }) {
    await app.use(Cluster).changes.run("all", () => removeSetup(app));
    return describeCluster(app);
  },
});

export const inviteWorker = defineOperation({
  name: "invite_worker",
  summary: "Make the token with which one worker joins a pool. It is given once, and is not stored.",
  input: z.strictObject({ name: workerName, pool: poolName.default("default") }),
  output: z.object({
    name: z.string(),
    pool: z.string(),
    token: z.string(),
    /** Only a worker on this machine can reach the server. */
    loopbackOnly: z.boolean(),
    /** For a server that is not ours: the entry to add to its users. */
    serverUser: z.looseObject({}).nullable(),
  }),
  permission: "person",
  effect: "write",
  handler({ name, pool }, { app, about }) {
    const cluster = app.use(Cluster);
    about(`${name} in pool ${pool}`);
    return cluster.changes.run("all", async () => {
      const { id, access, workerUrls: urls, server } = cluster.requireSetup();
      const { seed, publicKey } = (await import("./protocol/connection.ts")).createLogin();
      const worker = await app.use(Roster).add(name, pool, publicKey);
      await cluster.server?.reload();
      await app.use(PoolDispatcher).link?.renewPool(pool);
      const own = { urls, certificate: access.certificate, serverName: access.serverName, credentials: seed };
      return {
        ...{ name, pool },
        token: encodeToken({ cluster: id, id: worker.id, name, pool, access: own, key: workerKey(app, worker.id) }),
        loopbackOnly: urls.every(isLoopbackUrl),
        serverUser: server ? null : { ...describeUser(id, worker) },
      };
    });
  },
});

export const revokeWorker = defineOperation({
  name: "revoke_worker",
  summary: "Cut a worker off at once. Its runs end as interrupted, unless their presets allow retries.",
  input: z.strictObject({ name: workerName }),
  output: z.object({
    name: z.string(),
    /** For a server that is not ours: the key to take out of its users. */
    serverKey: z.string().nullable(),
  }),
  permission: "person",
  effect: "destructive",
  handler({ name }, { app, about }) {
    const cluster = app.use(Cluster);
    about(name);
    return cluster.changes.run("all", async () => {
      const { id, pool, publicKey } = await app.use(Roster).remove(name);
      app.use(PoolDispatcher).link?.nudge(id);
      app.use(PoolDispatcher).reconsider();
      await app.use(PoolDispatcher).link?.renewPool(pool);
      await cluster.server?.reload();
      return { name, serverKey: cluster.server ? null : publicKey };
    });
  },
});

export const getClusterStatus = defineOperation({
  name: "get_cluster_status",
  summary: "The pools that `run_test` can use, and each worker with its load and last contact.",
  input: z.strictObject({}),
  output: clusterView,
  permission: "agent",
  accounts: "anyone",
  effect: "read",
  toolset: "admin",
  async handler(_, { app, caller }) {
    if (process.uptime() * 1000 < STARTING_MS) await app.use(Cluster).untilConnected(STARTING_MS);
    const cluster = describeCluster(app);
    // Workers name the repositories that they serve. An account needs only the pools, to choose one for a run.
    return limitedAccount(caller) ? { ...cluster, serverPid: null, urls: [], problem: null, workers: [] } : cluster;
  },
});
