interface Stackable {
  branch: string | null;
  base: string | null;
}

export interface Stacked<Row> {
  row: Row;
  /** How many of the rows it is stacked on. */
  depth: number;
  /** The lines that lead to it from its parent, such as `│ └ `. Empty for one that is on no other row. */
  lines: string;
}

/** Puts each task under its parent, and otherwise keeps the order. The default branch, which has no base, is no parent. */
export function inStackOrder<Row extends Stackable>(rows: Row[]): Stacked<Row>[] {
  const parents = new Set(rows.filter(({ base }) => base !== null).map(({ branch }) => branch));
  const isChild = ({ base }: Row): boolean => base !== null && parents.has(base);
  const children = Map.groupBy(rows.filter(isChild), ({ base }) => base);
  const placed = new Map<Row, Stacked<Row>>();
  const place = (row: Row, lines: string, below: string): void => {
    if (placed.has(row)) return;
    placed.set(row, { row, depth: lines.length / 2, lines });
    const own = children.get(row.branch) ?? [];
    for (const child of own) {
      const isLast = child === own.at(-1);
      place(child, below + (isLast ? "└ " : "├ "), below + (isLast ? "  " : "│ "));
    }
  };
  // Then those whose bases go round in a circle.
  for (const row of [...rows.filter((row) => !isChild(row)), ...rows]) place(row, "", "");
  return [...placed.values()];
}
