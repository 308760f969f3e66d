import { expect, test } from "bun:test";
import { findCause } from "../../src/system/failing-lines.ts";
import { searchLog } from "../../src/system/log-search.ts";
import { fetchText, Sandbox, until } from "../support/sandbox.ts";

/** Fails with more frames of a library's than any tail would hold. */
const FAILS_DEEP = `console.error("TypeError: plugins is not iterable");
for (let i = 0; i < 80; i++) console.error("    at load (/app/node_modules/tool/index.js:" + i + ":1)");
process.exit(1);`;

test("a server, a process and a set-up that fail show the error's line, and not the frames below it", async () => {
  await using box = new Sandbox();
  const command = '["node", "fails.js"]';
  const config = `[projects.app]\ncommand = ${command}\n[processes.jobs]\ncommand = ${command}\nready = "tcp"\n[worktrees]\nsetup = [${command}]\n`;
  const { main } = await box.project(config);
  box.commit(main, { "fails.js": FAILS_DEEP });
  for (const [args, remedy] of [
    [["server", "start"], "show_server_log"],
    [["process", "start", "jobs"], "show_server_log"],
    [["wt", "start", "task"], "show_setup_log"],
  ]) {
    const { details, remedies } = await box.failure(main, ...args);
    expect(details.log, args.join(" ")).toEqual(["TypeError: plugins is not iterable"]);
    expect(remedies[0].id).toBe(remedy);
    const shown = await box.wts(main, ...remedies[0].command.split(" ").slice(1));
    expect(shown.stdout).toContain("node_modules/tool/index.js:79");
  }
});

test("a crash shows its last words, and not an error that the server had survived long before", async () => {
  await using box = new Sandbox();
  const { main, url } = await box.project();
  await box.json(main, "up");
  await fetchText(`${url}/log?text=${encodeURIComponent(`Error: survived\n${"GET /\n".repeat(200)}`)}`);
  await fetchText(`${url}/crash`);
  const log = await until(async () => {
    const { failure } = (await box.json(main, "server", "status")).servers[0];
    return failure?.log.includes("dying now") && failure.log;
  });
  expect(log).not.toContain("Error: survived");
});

test("a long Python traceback keeps the user's frame and the error", () => {
  const library = [
    '  File "/v/lib/python3.12/site-packages/django/apps.py", line 9, in load',
    "    return go()",
    "           ^^^^",
  ];
  const own = ['  File "/shop/settings.py", line 3, in <module>', '    KEY = os.environ["KEY"]'];
  const output = ["Traceback (most recent call last):", ...Array(30).fill(library).flat(), ...own, "KeyError: 'KEY'"];
  expect(findCause(output)).toEqual(["Traceback (most recent call last):", ...own, "KeyError: 'KEY'"]);
});

test("npm's own complaint is a cause, and its wrapping of a script's failure is not", () => {
  const complaint = ["npm error code EUSAGE", "npm error Missing: left@1.0.0 from lock file"];
  expect(findCause([...complaint, "npm error Usage:", "npm error npm ci"])).toEqual(complaint);
  const wrapped = ["no DATABASE_URL", "npm error Lifecycle script `dev` failed with error:", "npm error code 1"];
  expect(findCause(wrapped)).toEqual(["no DATABASE_URL"]);
});

test("a search reads both files of a log, without case, accents or colours, and counts what it cannot show", async () => {
  await using box = new Sandbox();
  box.write(box.root, {
    "a.log.1": `zła \x1b[31mŚcieżka\x1b[0m\n${"noise\n".repeat(30_000)}cut in`,
    "a.log": ` two\n${"x".repeat(100_000)}needle${"x".repeat(100_000)}\n`,
  });
  const search = (query) => searchLog(`${box.root}/a.log`, query);
  expect((await search("sciezka ZLA")).lines).toEqual(["zła \x1b[31mŚcieżka\x1b[0m"]);
  expect((await search("cut in two")).lines).toEqual(["cut in two"]);
  expect((await search("needle")).lines[0]).toMatch(/^…x{150}needlex{150}…$/);
  const many = await search("noise");
  expect(many.total).toBe(30_000);
  expect(many.lines).toHaveLength(1_000);
});

test("a long code frame with a colour for each character leaves neither parts of colours nor empty lines", () => {
  const frame = (padding) => [
    "Error: Build failed",
    `1 │ ${" ".repeat(padding)}${"\x1b[38;5;249mx\x1b[0m".repeat(300)}`,
    `  │ ${" ".repeat(300)}╰── here`,
  ];
  // One of these is cut at each place of a colour.
  for (let padding = 0; padding < 16; padding++)
    expect(findCause(frame(padding)).join("\n")).toMatch(/^Error: Build failed\n1 │ +x+$/);
});
