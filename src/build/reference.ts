import type { Command } from "commander";
import { createProgram } from "../cli/program.ts";
import type { Operation } from "../core/operations/operation.ts";
import { type JsonSchema, toJsonSchema } from "../core/operations/schemas.ts";
import { FEATURES } from "../features/index.ts";
import { CONFIG_FILE, repositoryConfig } from "../features/projects/index.ts";

const NOTICE = "This page is written from the code by `npm run generate`.";

/** Escapes what Markdown would take for a tag or a table's edge. Code spans already show tags as text. */
function escapeMarkdown(text: string): string {
  return text.replace(/`[^`]*`|</g, (match) => (match === "<" ? "&lt;" : match)).replaceAll("|", "\\|");
}

const PROGRAM = await createProgram();

/** Every command that help shows, with the words that lead to it. */
export function visibleCommands(parent: Command = PROGRAM, path: string[] = []): [string, Command][] {
  return parent
    .createHelp()
    .visibleCommands(parent)
    .filter((command) => command.name() !== "help")
    .flatMap((command): [string, Command][] => {
      const words = [...path, command.name()];
      return [[words.join(" "), command], ...visibleCommands(command, words)];
    });
}

function commandReference(): string {
  const sections = visibleCommands().map(([words, command]) => {
    const operands = command.registeredArguments.map((operand) => {
      const name = `${operand.name()}${operand.variadic ? "..." : ""}`;
      return operand.required ? `<${name}>` : `[${name}]`;
    });
    const options = command.options
      .filter(({ hidden, flags }) => !hidden && flags !== "--json")
      .map((option) => `- \`${option.flags}\`: ${escapeMarkdown(command.createHelp().optionDescription(option))}`);
    const heading = `${words.includes(" ") ? "###" : "##"} \`wts ${[words, ...operands].join(" ")}\``;
    return [heading, `${escapeMarkdown(command.description())}.`, options.join("\n")].filter(Boolean).join("\n\n");
  });
  const opening =
    "Look up a command and its flags here. A normal day needs only the six that `wts --help` leads with, and the " +
    "[tutorial](tutorial.md) teaches them.";
  const rules =
    "Commands exit 0 on success, 1 on failure, 2 on bad usage and 130 after Ctrl-C, and prompt only in a terminal. With `--json` they " +
    'print one document, and a failure is `{"error":{"code","message","hint"}}`, with `remedies` where a command leads on. Each `--help` has an example.';
  return `${["# Commands", opening, rules, ...sections, NOTICE].join("\n\n")}\n`;
}

function operationRow({ name, summary, input, effect, permission, accounts }: Operation): string {
  const { properties = {}, required = [] } = toJsonSchema(input, "input");
  const fields = Object.keys(properties).map((field) => `\`${field}${required.includes(field) ? "" : "?"}\``);
  return `| \`${name}\` | ${escapeMarkdown(summary)} | ${fields.join(" ")} | ${effect} | ${permission} | ${accounts ?? "owner"} |`;
}

function operationReference(): string {
  const operations = FEATURES.flatMap((feature) => feature.operations);
  const section = (title: string, belongs: (operation: Operation) => boolean): string =>
    [
      `## ${title}\n`,
      "| Name | Does | Input | Effect | Least caller | Account |\n|---|---|---|---|---|---|",
      ...operations.filter(belongs).map(operationRow),
    ].join("\n");
  return `${[
    "# Tools and operations",
    "Everything that wts does is an operation, which an agent calls as an [MCP tool](mcp.md) and a script through the HTTP API.",
    "Each is `POST /api/NAME` and `wts api NAME`. `GET /api/openapi.json` has the full schemas. `?` marks an optional field.",
    "Account is the [role](roles.md) that a person who signed in needs. With `anyone`, their roles decide what the call shows or changes.",
    section("MCP tools", ({ toolset, listedFor }) => toolset === "default" && !listedFor),
    section("MCP tools that need a credential", ({ toolset, listedFor }) => toolset === "default" && !!listedFor),
    section("The admin toolset", ({ toolset }) => toolset === "admin"),
    section("Not offered over MCP", ({ toolset }) => !toolset),
    NOTICE,
  ].join("\n\n")}\n`;
}

function configSchema(): JsonSchema {
  const $schema = "https://json-schema.org/draft/2020-12/schema";
  return { $schema, title: CONFIG_FILE, ...toJsonSchema(repositoryConfig, "input") };
}

export function generatedDocs(): Record<string, string> {
  return {
    "docs/commands.md": commandReference(),
    "docs/operations.md": operationReference(),
    "docs/worktree-switcher.schema.json": `${JSON.stringify(configSchema(), null, 2)}\n`,
  };
}
