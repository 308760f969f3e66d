import { invalid } from "../core/errors.ts";
import { parseJsonInput } from "../core/operations/json-input.ts";
import type { Operation } from "../core/operations/operation.ts";
import { type JsonSchema, toJsonSchema } from "../core/operations/schemas.ts";

function splitLines(text: string): string[] {
  return text.split("\n").filter((line) => line.trim());
}

function parseAssignment(line: string): [string, string] {
  const equals = line.indexOf("=");
  if (equals < 0) throw invalid("invalid_input", `"${line}" is not NAME=value.`, "Write one NAME=value on each line.");
  return [line.slice(0, equals).trim(), line.slice(equals + 1)];
}

/** A list is typed one item a line or picked with several controls of one name; a map is NAME=value lines. */
function convert(values: string[], field: JsonSchema): unknown {
  const text = values.join("\n").replaceAll("\r\n", "\n");
  const { type } = field.anyOf?.[0] ?? field;
  if (type === "object") return Object.fromEntries(splitLines(text).map(parseAssignment));
  if (type === "array") return splitLines(text).map((line) => line.trim());
  if (type === "boolean") return values.at(-1) === "on" || values.at(-1) === "true";
  if (text === "") return undefined;
  return type === "integer" || type === "number" ? Number(text) : text;
}

/** A map may also have a control for each key, named `FIELD.KEY`. Several of one name make a list. */
function readKeyedControls(form: URLSearchParams, field: string): [string, unknown][] {
  const names = [...new Set(form.keys())].filter((name) => name.startsWith(`${field}.`));
  const read = (name: string): unknown => (form.getAll(name).length > 1 ? form.getAll(name) : form.get(name));
  const entries = names.map((name) => [name.slice(field.length + 1), read(name)]);
  return entries.length > 0 ? [[field, Object.fromEntries(entries)]] : [];
}

/** An operation's input from a form: the fixed part in `_input`, and each control that is named after a field. */
export function inputFromForm(operation: Operation, form: URLSearchParams): unknown {
  const fields = Object.entries(toJsonSchema(operation.input, "input").properties ?? {});
  const typed = fields.flatMap(([name, field]) =>
    form.has(name) ? [[name, convert(form.getAll(name), field as JsonSchema)]] : readKeyedControls(form, name),
  );
  return { ...Object.fromEntries(typed), ...(parseJsonInput(form.get("_input") ?? "") as object) };
}
