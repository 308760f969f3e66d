import { expect, test } from "bun:test";
import { join } from "node:path";
import { jetstreamManager } from "@nats-io/jetstream";
import { Objm } from "@nats-io/obj";
import { connect, nkeyAuthenticator, nkeys } from "@nats-io/transport-node";
import { generate } from "selfsigned";
import { FileBucket } from "../../src/features/cluster/protocol/files.ts";
import { freePort, Sandbox, until } from "../support/sandbox.ts";
import { HELD, HUB, NATS_SERVER, preset, TestCluster } from "./support.ts";

const FILES = { ".worktree-switcher.toml": preset("held", HELD) + preset("quick", "true") };

/** Three servers with TLS, as an operator would run them. */
async function startNodes(box) {
  const { cert, private: key } = await generate([{ name: "commonName", value: "nats" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [{ name: "subjectAltName", altNames: [{ type: 7, ip: HUB }] }],
  });
  const login = nkeys.createUser();
  const folder = join(box.root, "nats");
  box.write(folder, { "ca.pem": cert, "key.pem": key, "controller.nk": login.getSeed() });
  const users = [{ nkey: login.getPublicKey() }];
  const nodes = [];
  for (const name of ["a", "b", "c"]) nodes.push({ name, port: await freePort(), route: await freePort() });
  const writeConfigs = () => {
    for (const { name, port, route } of nodes) {
      const routes = nodes.map((node) => `nats://127.0.0.1:${node.route}`);
      const config = {
        ...{ server_name: name, host: HUB, port, authorization: { users }, jetstream: { store_dir: name } },
        tls: { cert_file: "ca.pem", key_file: "key.pem" },
        cluster: { name: "three", listen: `127.0.0.1:${route}`, routes },
      };
      box.write(folder, { [`${name}.conf`]: JSON.stringify(config, null, 2) });
    }
  };
  writeConfigs();
  for (const node of nodes) node.process = box.spawn(folder, [NATS_SERVER, "--config", `${node.name}.conf`]);
  const urls = nodes.map(({ port }) => `tls://${HUB}:${port}`);
  const options = { servers: urls, tls: { ca: cert }, authenticator: nkeyAuthenticator(login.getSeed()) };
  const operator = await until(() => connect(options));
  box.defer(() => operator.close());
  const manager = await until(() => jetstreamManager(operator, { timeout: 500 }));
  const addUser = async (user) => {
    users.push(user);
    writeConfigs();
    for (const node of nodes) node.process.child.kill("SIGHUP");
    await until(() => nodes.every((node) => node.process.output.stderr.includes("Reloaded server")));
  };
  return { nodes, urls, folder, manager, addUser };
}

test("a file whose chunks were lost is sent again, and its stalled download is begun again", async () => {
  await using box = new Sandbox();
  const { manager } = await startNodes(box);
  const client = manager.jetstream();
  await until(() => new Objm(client).create("files"));
  const bucket = new FileBucket(client, "files");
  box.write(box.home, { sent: "content" });
  const [sent, received] = ["sent", "received"].map((name) => join(box.home, name));
  const stop = new AbortController();
  box.defer(() => stop.abort());
  await bucket.upload("name", "key", sent, stop.signal);
  await until(() => manager.streams.purge("OBJ_files", { filter: "$O.files.C.>" }));

  const downloading = bucket.download("name", "key", received, 100, stop.signal);
  await until(async () => (await manager.consumers.list("OBJ_files").next()).length > 0);
  await bucket.upload("name", "key", sent, stop.signal);
  await downloading;
  expect(await Bun.file(received).text()).toBe("content");
}, 60_000);

test("a cluster of three goes on when the node that leads its reports is lost in mid-run", async () => {
  await using cluster = new TestCluster(FILES);
  const { box, main } = cluster;
  const { nodes, urls, folder, manager, addUser } = await startNodes(box);
  const flags = ["--ca", join(folder, "ca.pem"), "--creds", join(folder, "controller.nk")];
  expect((await box.failure(main, "cluster", "connect", urls[0], ...flags.slice(2))).code).toBe("cluster_unreachable");
  const status = await until(() => box.json(main, "cluster", "connect", urls.join(","), ...flags));
  expect(status).toMatchObject({ server: "external", connected: true });

  const { token, serverUser } = await box.json(main, "cluster", "invite", "tower");
  const tower = cluster.addMachine("tower");
  await addUser(serverUser);
  await tower.json(tower.home, "worker", "join", "--repo", cluster.remote, "--snapshots", { input: token });
  await cluster.start(tower);
  const held = await cluster.submit(main, "held", { on: "default" });
  await cluster.untilRun(held, ({ tail }) => tail.includes("before"));
  box.write(main, { "code.txt": "uncommitted" });
  const waiting = await cluster.submit(main, "quick", { on: "default" });

  const streams = await manager.streams.list().next();
  expect(new Set(streams.map(({ config }) => config.num_replicas))).toEqual(new Set([3]));
  const { leader } = streams.find(({ config }) => config.name.endsWith("-reports")).cluster;
  nodes.find(({ name }) => name === leader).process.child.kill("SIGKILL");
  tower.release();

  for (const run of [held, waiting]) {
    const ended = await cluster.untilRun(run, ({ outcome }) => outcome);
    expect(ended).toMatchObject({ verified: true, attempts: [{ worker: "tower" }] });
  }
  expect(await cluster.output(held)).toEqual(["before", "after"]);
  expect(tower.begun).toBe(1);

  // The server still accepts its key.
  expect((await box.json(main, "cluster", "revoke", "tower")).serverKey).toBe(serverUser.nkey);
  expect((await tower.worker.done).stderr).toContain("was revoked");
}, 150_000);
