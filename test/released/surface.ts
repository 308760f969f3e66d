import { join } from "node:path";
import { visibleCommands } from "../../src/build/reference.ts";
import { toJsonSchema } from "../../src/core/operations/schemas.ts";
import { agentSettings } from "../../src/features/agents/types/settings.ts";
import { databaseSettings } from "../../src/features/databases/index.ts";
import { FEATURES, MIGRATIONS } from "../../src/features/index.ts";
import { repositoryConfig } from "../../src/features/projects/index.ts";
import { worktreeSettings } from "../../src/features/worktrees/settings.ts";

export const PINNED = join(import.meta.dirname, "surface.txt");

/** Each field of a JSON Schema by its path, and each value of an enum as `path=value`. */
function schemaFields(schema, path = "") {
  const { properties = {}, items, additionalProperties, anyOf = [], oneOf = [], allOf = [] } = schema;
  const named = Object.entries(properties).map(([name, field]) => [path ? `${path}.${name}` : name, field]);
  return [
    ...(schema.enum ?? []).map((value) => `${path}=${encodeURI(value)}`),
    ...named.flatMap(([inner, field]) => [inner, ...schemaFields(field, inner)]),
    ...[items, additionalProperties, ...anyOf, ...oneOf, ...allOf].flatMap((part) =>
      part ? schemaFields(part, path) : [],
    ),
  ];
}

function valueFields(value, path = "") {
  if (Array.isArray(value)) return value.flatMap((item) => valueFields(item, `${path}[]`));
  if (value === null || typeof value !== "object") return [];
  return Object.entries(value).flatMap(([name, inner]) => [
    `${path}.${name}`,
    ...valueFields(inner, `${path}.${name}`),
  ]);
}

function commandSurface([words, command]) {
  const operands = command.registeredArguments.map((_, index) => `operand${index + 1}`);
  const flags = command.options.flatMap(({ short, long }) => [short, long].filter(Boolean));
  return [`wts ${words}`, [...command.aliases(), ...operands, ...flags]];
}

function operationSurface({ name, input, output, toolset }) {
  const schema = toJsonSchema(input, "input");
  const optional = Object.keys(schema.properties ?? {}).filter((field) => !schema.required?.includes(field));
  return [
    [`POST /api/${name} takes`, [...schemaFields(schema), ...optional.map((field) => `${field}?`)]],
    [`POST /api/${name} gives`, schemaFields(toJsonSchema(output, "output"))],
    ...(toolset ? [[`tool ${name}`, toolset === "default" ? ["default", "admin"] : ["admin"]]] : []),
  ];
}

/** What programs can depend on: a list of words for each subject. `printed` is from the tour. */
export function surface(printed) {
  const configs = {
    repository: repositoryConfig,
    agents: agentSettings,
    databases: databaseSettings,
    worktrees: worktreeSettings,
  };
  return new Map([
    ...visibleCommands().map(commandSurface),
    ...Object.entries(printed).map(([words, document]) => [`JSON of ${words}`, valueFields(document)]),
    ...FEATURES.flatMap(({ operations }) => operations).flatMap(operationSurface),
    ...Object.entries(configs).map(([name, schema]) => [`config ${name}`, schemaFields(toJsonSchema(schema, "input"))]),
    ...MIGRATIONS.map(({ id, sql }) => [`migration ${id}`, [Bun.SHA256.hash(sql, "hex")]]),
  ]);
}

export function formatSurface(subjects) {
  return [...subjects].map(([subject, words]) => `${[`${subject}:`, ...new Set(words)].join(" ")}\n`).join("");
}

/** What the pinned text has and `current` lacks. */
export function removals(pinned, current) {
  return pinned
    .trim()
    .split("\n")
    .flatMap((line) => {
      const [, subject, words] = line.match(/^([^:]+):(.*)/);
      if (!current.has(subject)) return [subject];
      const isGone = (word) => word && !current.get(subject).includes(word);
      return words.split(" ").flatMap((word) => (isGone(word) ? `${subject}: ${word}` : []));
    });
}
