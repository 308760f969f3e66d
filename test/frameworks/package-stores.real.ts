// These installers link a project's files to a store of theirs, unless they are told not to.
import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { helpers, presets } from "../features/runs/support.ts";
import { Sandbox } from "../support/sandbox.ts";
import { addPackageProgram } from "./install.ts";

const addBun = (box) => box.addPrograms("bun");

const INSTALLERS = {
  Bun: { add: addBun, install: "bun install" },
  "Bun that is told to link": { add: addBun, install: "bun install --backend=hardlink" },
  Deno: { add: (box) => box.addPrograms("deno"), install: "deno install" },
  "Bun with its global store": {
    add: addBun,
    install: "bun install",
    files: { "bunfig.toml": '[install]\nlinker = "isolated"\nglobalStore = true\n' },
  },
  pnpm: { add: (box) => addPackageProgram(box, "pnpm", "pnpm", "12.30.1"), install: "pnpm install" },
  "Yarn with hard links": {
    add: (box) => addPackageProgram(box, "yarn", "@yarnpkg/cli-dist", "4.19.0"),
    install: "yarn install",
    files: { ".yarnrc.yml": "nodeLinker: node-modules\nnmMode: hardlinks-global\nenableTelemetry: false\n" },
  },
};

const FILE = "node_modules/dep/index.js";

/** A registry with one package. An installer caches a local archive differently. */
function servePackage(box) {
  const manifest = { name: "dep", version: "1.0.0" };
  box.write(box.root, { "package/package.json": JSON.stringify(manifest), "package/index.js": "original\n" });
  const archive = execFileSync("tar", ["czf", "-", "-C", box.root, "package"]);
  const integrity = `sha512-${Bun.SHA512.hash(archive, "base64")}`;
  const registry = { downloads: 0, [Symbol.dispose]: () => server.stop(true) };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      if (url.endsWith(".tgz")) {
        registry.downloads++;
        return new Response(archive);
      }
      const dist = { tarball: `${server.url}dep/-/dep-1.0.0.tgz`, integrity };
      const versions = { "1.0.0": { ...manifest, dist } };
      return Response.json({
        name: "dep",
        "dist-tags": { latest: "1.0.0" },
        versions,
        time: { "1.0.0": "2020-01-01T00:00:00Z" },
      });
    },
  });
  box.write(box.home, {
    ".npmrc": `registry=${server.url}\n`,
    ".yarnrc.yml": `npmRegistryServer: "${server.url.origin}"\nunsafeHttpWhitelist: ["127.0.0.1"]\n`,
  });
  return registry;
}

test.each(Object.keys(INSTALLERS))(
  "%s: what a set-up or a command patches stays out of the store",
  async (name) => {
    const { add, install, files } = INSTALLERS[name];
    await using box = new Sandbox();
    add(box);
    using registry = servePackage(box);
    const patch = (by) => `${install} && echo ${by} >> ${FILE}`;
    const setup = `[worktrees]\nsetup = ${JSON.stringify([["sh", "-c", patch("set-up")]])}\n`;
    const command = `cp ${FILE} $TMPDIR/first && rm -r node_modules && ${patch("command")} && cat $TMPDIR/first ${FILE}`;
    const main = box.repository("app", {
      "package.json": JSON.stringify({ name: "app", dependencies: { dep: "1.0.0" } }),
      ".worktree-switcher.toml": presets({ test: command }, setup),
      ".gitignore": "node_modules\n.yarn\n",
      ...files,
    });
    const installInMain = async () => {
      rmSync(join(main, "node_modules"), { recursive: true, force: true });
      await box.spawn(main, ["sh", "-c", install]).done;
    };
    await installInMain();
    box.commit(main, {});
    const downloadsBefore = registry.downloads;
    await box.controller();

    const { tail, verified } = await helpers(box).run(main, "test", { commit: "HEAD" });
    expect(tail.slice(-4)).toEqual(["original", "set-up", "original", "command"]);
    expect(verified).toBe(true);
    expect(registry.downloads, "the user's store serves the run").toBe(downloadsBefore);
    expect(readFileSync(join(main, FILE), "utf8"), "the user's install").toBe("original\n");
    await installInMain();
    expect(readFileSync(join(main, FILE), "utf8"), "the next install").toBe("original\n");
  },
  120_000,
);
