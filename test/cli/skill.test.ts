import { afterAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { mcpOverStdio } from "../support/mcp.ts";
import { ROOT } from "../support/programs.ts";
import { Sandbox } from "../support/sandbox.ts";
import { problemWith } from "./support.ts";

const box = new Sandbox();
afterAll(() => box[Symbol.asyncDispose]());
const read = (...path) => readFileSync(join(...path), "utf8");
const SKILL = "skills/worktree-switcher/SKILL.md";
const skill = read(ROOT, SKILL);

test("the skill is installed for every client, and an edited copy is backed up", async () => {
  box.write(box.home, { [`.agents/${SKILL}`]: "My own version" });
  const { files } = await box.json(box.home, "skill", "install");
  for (const folder of [".claude", ".agents"]) expect(read(box.home, folder, SKILL)).toBe(skill);
  expect(files.map(({ backup }) => backup && read(backup))).toEqual([null, "My own version"]);
  const again = await box.wts(box.home, "skill", "install");
  expect(again.stdout).toMatch(/^Up to date.*\nUp to date.*\n\nAdd these lines.*AGENTS\.md[\s\S]*get_branch_context/);

  const main = box.repository("app", { "src/a.txt": "a" });
  await box.json(join(main, "src"), "skill", "install", "--local");
  expect(box.git(main, "ls-files", "--others")).toBe(`.agents/${SKILL}\n.claude/${SKILL}`);
});

test("its front matter is as the Agent Skills format asks", () => {
  const { name, description } = parse(skill.match(/^---\n(.*?)\n---\n/s)[1]);
  expect(name).toBe("worktree-switcher");
  expect(description.length).toBeWithin(1, 1025);
});

test("every tool and command that the skill, the instructions or the server names exists", async () => {
  const { instructions } = await box.json(box.home, "skill", "install");
  const { client, toolNames } = await mcpOverStdio(box, box.home);
  const text = [skill, instructions, client.getInstructions()].join("\n");
  const named = new Set(text.match(/\b[a-z]+(_[a-z]+)+\b/g));
  expect(named.size).toBeGreaterThan(15);
  expect([...named.difference(new Set(await toolNames()))]).toEqual([]);
  for (const [, line] of text.matchAll(/`(wts [^`]+)`/g)) expect(await problemWith(line)).toBeUndefined();
});
