import { spawn } from "node:child_process";
import { createServer } from "node:net";
import { listen } from "../../../src/system/ports.ts";
import { freePort } from "../../support/sandbox.ts";

/** Puts a remote behind a port that accepts connections, and answers none until `answers` is set. */
export async function serveRemote(box, main, bare, name = "origin") {
  const port = await freePort();
  const remote = { connections: 0, answers: false, url: `git://127.0.0.1:${port}${bare}` };
  const server = createServer((socket) => {
    remote.connections++;
    socket.on("error", () => {});
    box.defer(() => socket.destroy());
    if (!remote.answers) return;
    const daemon = spawn("git", ["daemon", "--inetd", "--export-all", "--enable=receive-pack"], { env: box.env });
    socket.pipe(daemon.stdin.on("error", () => {}));
    daemon.stdout.pipe(socket);
  });
  await listen(server, port, "127.0.0.1");
  box.defer(() => server.close());
  box.git(main, "remote", "set-url", name, remote.url);
  return remote;
}
