// Spells a message as the phrasebook has it: its own words, and a number for each value.
// A phrase must be exact, so unlike samples.ts this lists every combination, and follows no call or parameter.
import * as ts from "typescript/ast";
import { findDeclaration, UNKNOWN } from "./samples.ts";

function findConstant(name: ts.Identifier): ts.Node | undefined {
  const declared = findDeclaration(name);
  return declared && ts.isVariableDeclaration(declared) ? declared.initializer : undefined;
}

/** Every text that an expression can come to. */
export function spell(node: ts.Node | undefined): string[] {
  if (!node) return [UNKNOWN];
  if (ts.isStringLiteral(node) || ts.isNoSubstitutionTemplateLiteral(node)) return [node.text];
  if (ts.isParenthesizedExpression(node)) return spell(node.expression);
  if (ts.isConditionalExpression(node)) return [...spell(node.whenTrue), ...spell(node.whenFalse)];
  if (ts.isBinaryExpression(node) && /^(\?\?|\|\|)$/.test(node.operatorToken.getText()))
    return [...spell(node.left), ...spell(node.right)];
  if (ts.isIdentifier(node)) return spell(findConstant(node));
  if (!ts.isTemplateExpression(node)) return [UNKNOWN];
  return node.templateSpans.reduce(
    (starts, { expression, literal }) => {
      // Only words need a translation of their own. A path or a name that was put together is one value.
      const texts = spell(expression);
      const middles = texts.some((text) => /(^|\s)[a-z]+(\s|$)/i.test(text) || text === "s") ? texts : [UNKNOWN];
      return starts.flatMap((start) => [...new Set(middles)].map((middle) => start + middle + literal.text));
    },
    [node.head.text],
  );
}

export function listPhrases(node: ts.Node | undefined): string[] {
  const numbered = (text: string): string =>
    text.split(UNKNOWN).reduce((all, part, index) => `${all}{${index}}${part}`);
  return spell(node)
    .filter((text) => /[a-z]{2}/i.test(text))
    .map(numbered);
}
