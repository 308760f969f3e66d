// Works out from the source what a text can come to when it runs, through constants, parameters and calls.
import * as ts from "typescript/ast";

/** Stands for what only a running program knows, such as a name. */
export const UNKNOWN = "\0";
/** Stands for the message of another error, which is checked where it is made. */
const OTHER_MESSAGE = "The controller is stopping.";
const OUR_COMMAND = `wts ${UNKNOWN}`;
/** How many calls are followed, inwards or outwards. */
const MAX_DEPTH = 3;
/** These pass their first argument on, as far as words go. */
const PASSING = /^(clip|plainLine|plainText|shellWord|String)$/;
/** Parameters that hold no words, and whose callers are too many to follow. */
const NO_WORDS = /^(name|path|cwd|args|repository|file|root|directory|branch)$/;
/** These give what another program said. */
const NO_WORDS_FROM = /^(git|tryGit|runGit|run|withoutProgress|resolve|realPath|confineToRoot|toAppError)$/;
/** Calls are matched by name, and a method of one word may be any class's. */
const COMMON_METHOD = /(?<!^this)\.[a-z]+$/;

type FunctionNode = ts.FunctionDeclaration | ts.ArrowFunction | ts.MethodDeclaration | ts.GetAccessorDeclaration;
/** The arguments of the calls that led here. */
type Bindings = ReadonlyMap<ts.Node, () => string[]>;

function isFunction(node: ts.Node): node is FunctionNode {
  return [ts.isFunctionDeclaration, ts.isArrowFunction, ts.isMethodDeclaration, ts.isGetAccessorDeclaration].some(
    (is) => is(node),
  );
}

export function walk(node: ts.Node, visit: (node: ts.Node) => void): void {
  visit(node);
  node.forEachChild((child) => walk(child, visit));
}

function lastName(callee: ts.Node): string {
  return ts.isPropertyAccessExpression(callee) ? callee.name.getText() : ts.isIdentifier(callee) ? callee.text : "";
}

function functionName(node: FunctionNode): string {
  if (!ts.isArrowFunction(node)) return node.name?.getText() ?? "";
  return ts.isVariableDeclaration(node.parent) ? node.parent.name.getText() : "";
}

/** The constant or the parameter that a name means in its own file. */
export function findDeclaration(name: ts.Identifier): ts.VariableDeclaration | ts.ParameterDeclaration | undefined {
  for (let scope: ts.Node | undefined = name.parent; scope; scope = scope.parent) {
    const declared = isFunction(scope)
      ? [...scope.parameters]
      : ts.isBlock(scope) || ts.isSourceFile(scope)
        ? scope.statements.filter(ts.isVariableStatement).flatMap((one) => [...one.declarationList.declarations])
        : [];
    const found = declared.find((one) => one.name.getText() === name.text);
    if (found) return found;
  }
  return undefined;
}

function listReturned({ body }: FunctionNode): ts.Node[] {
  const collect = (node: ts.Node): ts.Node[] => {
    if (ts.isReturnStatement(node)) return node.expression ? [node.expression] : [];
    const found: ts.Node[] = [];
    if (!isFunction(node)) node.forEachChild((child) => void found.push(...collect(child)));
    return found;
  };
  return !body ? [] : ts.isBlock(body) ? collect(body) : [body];
}

/** Each choice for each part appears at least once. All their combinations would be too many. */
function joinChoices(parts: string[][]): string[] {
  const count = Math.max(...parts.map(({ length }) => length));
  return Array.from({ length: count }, (_, index) => parts.map((one) => one[index % one.length]).join(""));
}

export class Sampler {
  private readonly functions = new Map<string, FunctionNode[]>();
  private readonly calls = new Map<string, ts.CallExpression[]>();
  /** What is put into each field of a class, by its name. */
  private readonly assigned = new Map<string, ts.Node[]>();

  constructor(files: ts.SourceFile[]) {
    const add = <T>(map: Map<string, T[]>, name: string, one: T): void => {
      if (name) map.set(name, [...(map.get(name) ?? []), one]);
    };
    for (const file of files) {
      walk(file, (node) => {
        if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken)
          add(this.assigned, lastName(node.left), node.right);
        if (isFunction(node)) add(this.functions, functionName(node), node);
        if (ts.isCallExpression(node) && !COMMON_METHOD.test(node.expression.getText()))
          add(this.calls, lastName(node.expression), node);
      });
    }
  }

  /** A list gives samples of its items. */
  sample(node: ts.Node | undefined, bound: Bindings = new Map(), depth = 0): string[] {
    const found = node && depth <= MAX_DEPTH ? this.follow(node, bound, depth) : [];
    return found.length > 0 ? [...new Set(found)] : [UNKNOWN];
  }

  private follow(node: ts.Node, bound: Bindings, depth: number): string[] {
    const all = (...nodes: (ts.Node | undefined)[]): string[] => nodes.flatMap((one) => this.sample(one, bound, depth));
    if (ts.isStringLiteral(node) || ts.isNoSubstitutionTemplateLiteral(node)) return [node.text];
    if (ts.isParenthesizedExpression(node) || ts.isAwaitExpression(node) || ts.isSpreadElement(node))
      return all(node.expression);
    if (ts.isConditionalExpression(node)) return all(node.whenTrue, node.whenFalse);
    if (ts.isArrayLiteralExpression(node)) return all(...node.elements);
    if (ts.isArrowFunction(node)) return all(...listReturned(node));
    if (ts.isTemplateExpression(node)) {
      const spans = [...node.templateSpans].flatMap(({ expression, literal }) => [all(expression), [literal.text]]);
      return joinChoices([[node.head.text], ...spans]);
    }
    if (ts.isBinaryExpression(node)) {
      const operator = node.operatorToken.getText();
      if (operator === "+") return joinChoices([all(node.left), all(node.right)]);
      return operator === "&&" ? all(node.right) : /^(\?\?|\|\|)$/.test(operator) ? all(node.left, node.right) : [];
    }
    if (ts.isElementAccessExpression(node) && ts.isIdentifier(node.expression)) {
      const table = findDeclaration(node.expression)?.initializer;
      const rows = table && ts.isObjectLiteralExpression(table) ? table.properties.filter(ts.isPropertyAssignment) : [];
      return all(...rows.map(({ initializer }) => initializer));
    }
    if (ts.isCallExpression(node)) return this.followCall(node, bound, depth);
    const declared = ts.isIdentifier(node) ? findDeclaration(node) : undefined;
    if (declared && ts.isVariableDeclaration(declared)) return all(declared.initializer);
    if (declared) return bound.get(declared)?.() ?? this.sampleArguments(declared, depth + 1);
    const name = lastName(node);
    const getters = this.findFunctions(name, node).filter(ts.isGetAccessorDeclaration);
    if (/^(this|server)\.\w+$/.test(node.getText()) && getters.length > 0)
      return getters.flatMap(listReturned).flatMap((one) => this.sample(one, bound, depth + 1));
    if (/Remedy\.command$/.test(node.getText())) return [OUR_COMMAND];
    if (name.endsWith("Hint")) return all(...(this.assigned.get(name) ?? []));
    // Another error's hint is checked where it is made.
    return name === "hint" ? [""] : name === "message" && !/^\(?error\b/.test(node.getText()) ? [OTHER_MESSAGE] : [];
  }

  private followCall({ expression, arguments: given }: ts.CallExpression, bound: Bindings, depth: number): string[] {
    const sample = (node: ts.Node | undefined): string[] => this.sample(node, bound, depth);
    const name = lastName(expression);
    if (NO_WORDS_FROM.test(name)) return [];
    if (PASSING.test(name)) return sample(given[0]);
    if (ts.isPropertyAccessExpression(expression)) {
      const items = (): string[] => sample(expression.expression);
      if (name === "join") return joinChoices([items(), given[0] ? sample(given[0]) : [","], items()]);
      if (/^(map|flatMap)$/.test(name)) return sample(given[0]);
      if (/^(slice|filter|trim|catch)$/.test(name)) return items();
      if (expression.expression.getText() !== "this") return [];
    }
    if (name === "wtsCommand") return [OUR_COMMAND];
    if (name === "shortList") return joinChoices([sample(given[0]), [`, ${UNKNOWN} and ${UNKNOWN} more`]]);
    if (name === "hint" && ts.isIdentifier(expression) && !findDeclaration(expression)) return [""];
    return this.findFunctions(name, expression).flatMap((called) => {
      const passed = [...called.parameters].map((one, index) => [one, () => sample(given[index])] as const);
      return listReturned(called).flatMap((one) => this.sample(one, new Map([...bound, ...passed]), depth + 1));
    });
  }

  /** By name: those of the same file, else those of any. */
  private findFunctions(name: string, from: ts.Node): FunctionNode[] {
    const named = this.functions.get(name) ?? [];
    const near = named.filter((one) => one.getSourceFile() === from.getSourceFile());
    return near.length > 0 ? near : named.filter((one) => !ts.isArrowFunction(one));
  }

  private sampleArguments(parameter: ts.ParameterDeclaration, depth: number): string[] {
    const owner = parameter.parent;
    if (!isFunction(owner) || NO_WORDS.test(parameter.name.getText())) return [];
    const [name, index] = [functionName(owner), [...owner.parameters].indexOf(parameter)];
    return (this.calls.get(name) ?? [])
      .filter((call) => this.findFunctions(name, call).includes(owner))
      .flatMap((call) => this.sample(call.arguments[index] ?? parameter.initializer, new Map(), depth));
  }
}
