import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import schema from "../../../docs/worktree-switcher.schema.json";
import { CONFIG_FILE, readRepositoryConfig } from "../../../src/features/projects/index.ts";
import { Sandbox } from "../../support/sandbox.ts";

const box = new Sandbox();
afterAll(() => box[Symbol.asyncDispose]());

const EXAMPLE = `[worktrees]
setup = [["pnpm", "install"]]

[projects.api]
dir = "./apps/api/"
port = 4000
command = ["uv", "run", "app", "--port", "{port}"]
ready_timeout = "90s"

[projects.web]
needs = ["api"]
env = { API_URL = "{url.api}" }

[presets.e2e]
command = ["pnpm", "e2e"]
needs = ["web"]
timeout = "20m"
`;

function read(text) {
  box.write(box.home, { [CONFIG_FILE]: text });
  return readRepositoryConfig(box.home, []);
}

test("a file with a BOM, CRLF and blank lines reads like a clean one", () => {
  const clean = read(EXAMPLE);
  expect(clean.projects.api).toMatchObject({ dir: "apps/api", port: 4000, ready_timeout: 90_000, warm: true });
  expect(clean.projects.web.dir).toBe("");
  expect(read(`\uFEFF\r\n${EXAMPLE.replaceAll("\n", "  \r\n\r\n")}`)).toEqual(clean);
});

test("a worktree with no file of its own uses the main checkout's", () => {
  const config = read(EXAMPLE);
  expect(readRepositoryConfig(box.bin, [{ path: box.home, isMain: true }])).toEqual(config);
});

test.each([
  ['[projects.a]\nport = "3000"', "projects.a.port: expected a port"],
  ['[projects.a]\ncommand = "npm run dev"', "projects.a.command: expected a list of words"],
  ["[projects.a]\nprot = 3000", "projects.a.prot: unknown key"],
  ["[project.a]", "project: unknown key"],
  ['[projects.a]\ndir = "x/../../up"', "projects.a.dir: expected a folder inside"],
  ['[projects.a]\ndir = "/etc"', "projects.a.dir: expected a folder inside"],
  ['[projects.a]\nneeds = ["b"]', 'projects.a.needs: expected the name of a project (a), got "b"'],
  ['[projects.a]\nneeds = ["b"]\n[projects.b]\nneeds = ["a"]', "projects.a.needs: expected no cycle"],
  ['[projects.a]\nenv = { X = "{url.b}" }', "projects.a.env.X: expected the name of a project"],
  ["[projects.a]\nenv = { X = 1 }", "projects.a.env.X: expected text in quotes"],
  ["[projects.a]\nport = 3000\n[projects.b]\nport = 3000", "projects.b.port: expected a port of its own"],
  ["[projects.a]\nready_timeout = 30", "projects.a.ready_timeout: expected a duration"],
  ['[projects.a]\nready_path = "/a\\r\\nX: y"', "projects.a.ready_path: expected a URL path"],
  ['[projects.a]\nwarm = "no"', "projects.a.warm: expected boolean"],
  ["[projects.a]\nport = ", "line 2"],
  [`x = ${"[".repeat(50_000)}`, "line 1"],
  [`# ${"x".repeat(2 << 20)}`, "larger than"],
])("mistake %# is reported with file, key and what was expected", (text, expected) => {
  expect(() => read(text)).toThrow(expected);
  expect(() => read(text)).toThrow(join(box.home, CONFIG_FILE));
});

test("the shipped JSON Schema takes the example and refuses a mistake", () => {
  const validate = new AjvJsonSchemaValidator().getValidator(schema);
  expect(validate(Bun.TOML.parse(EXAMPLE)).valid).toBe(true);
  expect(validate({ projects: { a: { prot: 3000 } } }).valid).toBe(false);
});
