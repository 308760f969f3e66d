import { type CollisionRule, findPairs } from "./model.ts";

/** What a migration does to the schema. Each object is its kind and its name, as in "column users.email". */
interface Effects {
  /** Created, dropped, renamed or altered. True where `IF [NOT] EXISTS` makes a second time harmless. */
  changes: Map<string, boolean>;
  /** What it alters or indexes, and so needs as it was. */
  needs: Set<string>;
  /** What its foreign keys and its columns' types name, other than what it makes itself. These need only exist. */
  references: Set<string>;
  /** Dropped or renamed, and so no longer there to be named. */
  removes: Set<string>;
}

const TOKEN = /--.*|\/\*[\s\S]*?\*\/|\$(\w*)\$[\s\S]*?\$\1\$|'(?:[^']|'')*'|"[^"]*"|`[^`]*`|\[[^\]]+\]|\w+|[(),;.]/g;
const FILLER = /^(or|replace|unique|materialized|nonclustered|clustered|fulltext|concurrently|only|if|not|exists)$/i;
const OBJECT_KIND = /^(table|index|type|view|sequence|schema)$/;
const NO_COLUMN = /^(primary|foreign|check|unique|to|as)$/;
const NO_DEFINITION = /^(constraint|index|key|primary|foreign|check)$/;

/** Each statement as lower-case words. A name with a schema is one word, and `public` is left out. */
function readStatements(sql: string): { words: string[]; isGuarded: boolean }[] {
  const tokens = (sql.match(TOKEN) ?? []).filter((token) => !/^(--|\/\*|\$)/.test(token));
  const statements: string[][] = [[]];
  for (const token of tokens) {
    if (token === ";") statements.push([]);
    else statements.at(-1)?.push(token);
  }
  return statements.map((all) => {
    const kept = all.filter((token) => !FILLER.test(token)).map((token) => token.toLowerCase());
    const words = kept.join("\0").replaceAll("\0.\0", ".").split("\0");
    return { words, isGuarded: /\bif (not )?exists\b/i.test(all.join(" ")) };
  });
}

function plainName(word = ""): string {
  return word.replace(/["`[\]]/g, "").replace(/^(public|dbo)\./, "");
}

/** The parts of `ALTER TABLE name a, b`. Commas in brackets part nothing. */
function splitActions(words: string[]): string[][] {
  const actions: string[][] = [[]];
  let depth = 0;
  for (const word of words) {
    depth += Number(word === "(") - Number(word === ")");
    if (word === "," && depth === 0) actions.push([]);
    else actions.at(-1)?.push(word);
  }
  return actions;
}

function findAltered(table: string, [verb = "", ...rest]: string[]): string[] {
  if (verb === "rename" && rest[0] === "to") return [table, plainName(rest[1])].map((name) => `table ${name}`);
  if (!/^(add|drop|alter|rename|modify|change)$/.test(verb) || NO_COLUMN.test(rest[0] ?? "")) return [];
  const isNamed = /^(column|constraint|index)$/.test(rest[0] ?? "");
  const [kind, name, next, newName] = isNamed ? rest : ["column", ...rest];
  const names = verb === "rename" && next === "to" ? [name, newName] : [name];
  return names.map((word) => `${kind} ${table}.${plainName(word)}`);
}

/** The columns in brackets at the start of `words`. */
function listColumns(table: string, words: string[]): string[] {
  const names = words[0] === "(" ? words.slice(1, words.indexOf(")")) : [];
  return names.filter((word) => word !== ",").map((word) => `column ${table}.${plainName(word)}`);
}

/** Both ends of each foreign key in a statement about `table`. */
function findForeignKeys(table: string, words: string[]): string[] {
  return words.flatMap((word, at) => {
    if (word === "foreign") return listColumns(table, words.slice(at + 2));
    if (word !== "references") return [];
    const other = plainName(words[at + 1]);
    return [`table ${other}`, ...listColumns(other, words.slice(at + 2))];
  });
}

/** The type that a part of `ALTER TABLE` gives to a column. */
function findColumnType([verb, ...rest]: string[]): string[] {
  const [name = "", ...definition] = rest[0] === "column" ? rest.slice(1) : rest;
  const isTyped = verb === "add" ? !NO_DEFINITION.test(name) : verb === "alter" && definition.includes("type");
  return isTyped ? [`type ${plainName(definition[verb === "add" ? 0 : definition.indexOf("type") + 1])}`] : [];
}

function findReferences([verb, kind, word, ...rest]: string[]): string[] {
  if (kind !== "table") return [];
  const actions = verb === "create" ? splitActions(rest.slice(1)).map((part) => ["add", ...part]) : splitActions(rest);
  return [...findForeignKeys(plainName(word), rest), ...actions.flatMap(findColumnType)];
}

/** The names that a statement takes out of use, and those that it brings into use. */
function findNameChanges([verb, kind, ...rest]: string[]): { gone: string[]; made: string[] } {
  const name = plainName(rest[0]);
  const object = (word?: string): string => `${kind} ${plainName(word)}`;
  if (verb === "create") return { gone: [], made: [object(name)] };
  if (verb === "drop") return { gone: splitActions(rest).map(([word]) => object(word)), made: [] };
  if (rest[1] === "rename" && rest[2] === "to") return { gone: [object(name)], made: [object(rest[3])] };
  const actions = kind === "table" ? splitActions(rest.slice(1)) : [];
  const altered = (wanted: string): string[][] =>
    actions.filter(([action]) => action === wanted).map((action) => findAltered(name, action));
  return {
    gone: [...altered("drop").flat(), ...altered("rename").flatMap((names) => names.slice(0, 1))],
    made: [...altered("add").flat(), ...altered("rename").flatMap((names) => names.slice(1))],
  };
}

function parseEffects(sql: string): Effects {
  const effects: Effects = { changes: new Map(), needs: new Set(), references: new Set(), removes: new Set() };
  const own = new Set<string>();
  for (const { words, isGuarded } of readStatements(sql)) {
    const [verb = "", kind = "", word, ...rest] = words;
    if (!/^(create|drop|alter)$/.test(verb) || !OBJECT_KIND.test(kind)) continue;
    const name = plainName(word);
    let changed = [`${kind} ${name}`];
    if (verb === "alter" && kind === "table") {
      changed = splitActions(rest).flatMap((action) => findAltered(name, action));
      effects.needs.add(`table ${name}`);
    } else if (verb === "alter" && rest[1] === "value") {
      changed = [`value ${name}.${rest[2]}`];
      effects.needs.add(`type ${name}`);
    } else if (verb === "create" && kind === "index") {
      effects.needs.add(`table ${plainName(rest[1])}`);
      for (const column of rest.slice(rest.indexOf("(") + 1))
        effects.needs.add(`column ${plainName(rest[1])}.${plainName(column)}`);
    }
    const { gone, made } = findNameChanges(words);
    for (const object of verb === "drop" ? gone : changed) effects.changes.set(object, isGuarded);
    for (const object of gone) effects.removes.add(object);
    for (const object of made) own.add(object);
    // SQLite rebuilds a table under another name and renames it back, which other tables' foreign keys outlast.
    if (kind === "table" && rest[0] === "rename") for (const object of made) effects.removes.delete(object);
    for (const object of findReferences(words)) if (!own.has(object)) effects.references.add(object);
  }
  return effects;
}

function disturbs(a: Effects, b: Effects): boolean {
  if (!a.removes.isDisjointFrom(b.references)) return true;
  return [...a.changes].some(([object, isGuarded]) =>
    b.changes.has(object) ? !(isGuarded && b.changes.get(object)) : b.needs.has(object),
  );
}

/**
 * Prisma, and Drizzle from version 1, keep a folder for each migration and take them from any branch in any order. That
 * fails only where two do something to the same table, column, index or type, or one removes what the other names.
 */
export const sqlFolders: CollisionRule = {
  path: /^((?:.*\/)?migrations(?=\/)|.+(?=\/\d{14}_))\/[^/]+\/(?:migration\.sql|snapshot\.json)$/,
  async find({ files, read, isCaughtUp }) {
    // Changing what an earlier migration made is what migrations are for.
    if (isCaughtUp) return [];
    const added = files.filter(({ side, path }) => side && path.endsWith(".sql"));
    const pairs = findPairs(
      await read(added, parseEffects),
      (a, b) => a.path !== b.path && (disturbs(a, b) || disturbs(b, a)),
    );
    const tool = files.some(({ path }) => path.endsWith("/snapshot.json")) ? "drizzle" : "prisma";
    return [{ tool, reason: "same_object", files: pairs }];
  },
};
