// Finds the places where the controller says something that a page may show.
import * as ts from "typescript/ast";

export interface Shown {
  message?: ts.Node;
  /** An error has these too. */
  code?: ts.Node;
  hint?: ts.Node;
}

/** What these return is kept in a record, and shown from there. */
const SHOWN_RESULT = /^(describeEnd|findEnvProblem)$/;

export function findShown(node: ts.Node): Shown | undefined {
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) {
    const callee = node.expression.getText();
    const given = [...(node.arguments ?? [])];
    if (/(^|\.)(progress|notes\.push)$/.test(callee)) return { message: given[0] };
    if (callee === "cancelled") return { message: given[0] };
    if (SHOWN_RESULT.test(callee)) return { message: node };
    if (!/^(invalid|unauthorized|forbidden|notFound|conflict|overLimit|failed|AppError)$/.test(callee))
      return undefined;
    const [code, message, hint] = given.slice(callee === "AppError" ? 1 : 0);
    return { code, message, hint };
  }
  if (!ts.isObjectLiteralExpression(node)) return undefined;
  const fields = node.properties.filter((one) => ts.isPropertyAssignment(one) || ts.isShorthandPropertyAssignment(one));
  const [code, message, hint, source] = ["code", "message", "hint", "source"].map((name) => {
    const field = fields.find((one) => one.name.getText() === name);
    return field && (ts.isPropertyAssignment(field) ? field.initializer : field.forEachChild((child) => child));
  });
  // A merge of a source is given the hint for its conflicts, and its message is a commit's.
  if (source) return hint && { hint };
  return message && hint && { code, message, hint };
}
