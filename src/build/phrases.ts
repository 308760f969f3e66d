// Part of `npm run check`: each message that the controller may put on a page has its Polish, and none is left over.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import * as ts from "typescript/ast";
import { API } from "typescript/async";
import { activityPhrases } from "../../views/i18n/phrases/activities.ts";
import { POLISH_PHRASES } from "../../views/i18n/phrases/index.ts";
import { splitAtValues } from "../../views/i18n/phrases/phrase.ts";
import { ROOT } from "./compile.ts";

/** Stands for a value, such as a name, until the values of a phrase are numbered. */
const VALUE = "\0";
/** Which argument of these calls is shown. */
const SHOWN_ARGUMENT: [callee: RegExp, index: number][] = [
  [/^(invalid|unauthorized|forbidden|notFound|conflict|overLimit|failed)$/, 1],
  [/^AppError$/, 2],
  [/(^|\.)(progress|notes\.push)$/, 0],
];
/** These fail before there is a page. */
const NEVER_SHOWN = ["src/system/{controller,database}/**", "src/features/cluster/worker/{join,membership}.ts"];

function findConstant(name: ts.Identifier): ts.Node | undefined {
  for (let scope: ts.Node | undefined = name.parent; scope; scope = scope.parent) {
    if (!ts.isBlock(scope) && !ts.isSourceFile(scope)) continue;
    const lists = scope.statements.filter(ts.isVariableStatement).map(({ declarationList }) => declarationList);
    const found = lists
      .flatMap(({ declarations }) => [...declarations])
      .find((one) => one.name.getText() === name.text);
    if (found) return found.initializer;
  }
  return undefined;
}

/** Every text that an expression can come to. */
function spell(node: ts.Node | undefined): string[] {
  if (!node) return [VALUE];
  if (ts.isStringLiteral(node) || ts.isNoSubstitutionTemplateLiteral(node)) return [node.text];
  if (ts.isParenthesizedExpression(node)) return spell(node.expression);
  if (ts.isConditionalExpression(node)) return [...spell(node.whenTrue), ...spell(node.whenFalse)];
  if (ts.isBinaryExpression(node) && /^(\?\?|\|\|)$/.test(node.operatorToken.getText()))
    return [...spell(node.left), ...spell(node.right)];
  if (ts.isIdentifier(node)) return spell(findConstant(node));
  if (!ts.isTemplateExpression(node)) return [VALUE];
  return node.templateSpans.reduce(
    (starts, { expression, literal }) => {
      // Only words need a translation of their own. A path or a name that was put together is one value.
      const texts = spell(expression);
      const middles = texts.some((text) => /(^|\s)[a-z]+(\s|$)/i.test(text) || text === "s") ? texts : [VALUE];
      return starts.flatMap((start) => [...new Set(middles)].map((middle) => start + middle + literal.text));
    },
    [node.head.text],
  );
}

function findShown(node: ts.Node): ts.Node | undefined {
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) {
    const [, index] = SHOWN_ARGUMENT.find(([callee]) => callee.test(node.expression.getText())) ?? [];
    return index === undefined ? undefined : node.arguments?.[index];
  }
  if (!ts.isObjectLiteralExpression(node)) return undefined;
  const fields = node.properties.filter((one) => ts.isPropertyAssignment(one) || ts.isShorthandPropertyAssignment(one));
  const field = (name: string): ts.Node | undefined => fields.find((one) => one.name.getText() === name);
  const message = field("hint") && field("message");
  return message && (ts.isPropertyAssignment(message) ? message.initializer : message.forEachChild((name) => name));
}

function listPhrases(node: ts.Node | undefined): string[] {
  const numbered = (text: string): string => text.split(VALUE).reduce((all, part, index) => `${all}{${index}}${part}`);
  return spell(node)
    .filter((text) => /[a-z]{2}/i.test(text))
    .map(numbered);
}

/** `shown` has the messages of errors, progress lines and notes, each with its file. `written` is every text. */
async function findPhrases(): Promise<{ shown: Map<string, string>; written: string }> {
  const shown = new Map<string, string>();
  const written = new Set<string>();
  await using api = new API({ cwd: ROOT });
  for (const file of globSync("src/{core,dashboard,features,notes,presentation,system}/**/*.{ts,tsx}", {
    cwd: ROOT,
    ignore: NEVER_SHOWN,
  })) {
    await using parsed = await api.createSourceFile(file, readFileSync(join(ROOT, file), "utf8"));
    const visit = (node: ts.Node): void => {
      for (const phrase of listPhrases(findShown(node))) shown.set(phrase, file);
      if (ts.isStringLiteral(node) || ts.isTemplateLiteral(node)) for (const text of spell(node)) written.add(text);
      node.forEachChild(visit);
    };
    visit(parsed.sourceFile);
  }
  return { shown, written: [...written].join("\n") };
}

const { shown, written } = await findPhrases();
const isWritten = (part: string): boolean => written.includes(part.replace(/^\W+|\W+$/g, ""));
const faults = [
  ...[...shown]
    .filter(([phrase]) => !Object.hasOwn(POLISH_PHRASES, phrase))
    .map(([phrase, file]) => `${file}: add the Polish of ${JSON.stringify(phrase)} to views/i18n/phrases`),
  ...Object.keys({ ...POLISH_PHRASES, ...activityPhrases })
    .filter((phrase) => !splitAtValues(phrase).every(isWritten))
    .map((phrase) => `views/i18n/phrases: remove ${JSON.stringify(phrase)}, which the source no longer says`),
];
console.log(faults.join("\n") || `All ${shown.size} messages have their Polish.`);
process.exitCode = faults.length > 0 ? 1 : 0;
