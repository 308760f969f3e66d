import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./compile.ts";

interface Manifest {
  name: string;
  version: string;
  license?: string;
}

function licenceTexts(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map(({ name }) => readFileSync(join(folder, name), "utf8").trim());
}

function section(title: string, body: string): string {
  return `${"=".repeat(80)}\n${title}\n${"=".repeat(80)}\n\n${body}\n`;
}

function packageSection(folder: string): string {
  const { name, version, license }: Manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = licenceTexts(folder);
  if (!license && texts.length === 0) throw new Error(`${name} names no licence, so it cannot be shipped.`);
  const pointer = `The package has no licence file. Its authors and source: https://www.npmjs.com/package/${name}`;
  return section(`${name} ${version} (${license ?? "see below"})`, texts.join("\n\n") || pointer);
}

/** The notices for a binary that was made from these source files. */
export function thirdPartyNotices(inputs: string[]): string {
  const folders = new Set(inputs.flatMap((input) => input.match(/^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
  const installed = (path: string): string => join(ROOT, "node_modules", path);
  const bun = readFileSync(installed("bun-types/docs/project/license.mdx"), "utf8").replace(/^---.*?---/s, "");
  return [
    "The worktree-switcher executable contains the following software.\n",
    section(`The Bun runtime ${Bun.version}`, bun.trim()),
    ...[...folders].sort().map(packageSection),
    // That licence must travel with the work, and drizzle-orm ships without it. TypeScript's copy is the plain text.
    section(
      "The Apache License 2.0, for the packages above that name it",
      readFileSync(installed("typescript/LICENSE"), "utf8"),
    ),
  ].join("\n");
}
