import { plainText } from "../system/text.ts";
import { isTerminal, STDOUT } from "./channels.ts";
import { paint } from "./output.ts";

export interface Column<Row> {
  title: string;
  /** Users' text must have been through `paint`. */
  cell(row: Row): string;
  /** It may be cut to fit the terminal, down to this width. */
  minWidth?: number;
  /** If cutting is not enough, columns with this are dropped, the lowest first. */
  keep?: number;
}

const GAP = 2;

/** Latin letters and our own symbols. Each takes one column. */
export const NARROW_TEXT: RegExp = /^[ -~À-ſ·…●✓✗←↑→↓−–—]*$/;

/** The library is loaded only for text that needs it: its Unicode tables take as long as the rest of a command. */
async function widthMeasure(texts: string[]): Promise<(text: string) => number> {
  if (texts.every((text) => NARROW_TEXT.test(plainText(text)))) return (text) => plainText(text).length;
  return (await import("string-width")).default;
}

/** One row, a cell to a line. A cell that does not fit beside its title goes below it, whole, so that it can be copied. */
function block(columns: { cells: string[] }[], row: number, room: number, widthOf: (text: string) => number): string {
  const titleWidth = Math.max(...columns.map(({ cells: [title = ""] }) => widthOf(title))) + GAP;
  return columns
    .map(({ cells }) => ({ title: cells[0] ?? "", cell: cells[row] ?? "" }))
    .filter(({ cell }) => plainText(cell))
    .map(({ title, cell }) =>
      titleWidth + widthOf(cell) <= room ? title + " ".repeat(titleWidth - widthOf(title)) + cell : `${title}\n${cell}`,
    )
    .join("\n");
}

/**
 * Lays out rows to fit the terminal. A column that is empty in every row is left out. If what may be neither cut nor
 * dropped is still too wide, such as ids and URLs, each row becomes a block with a line for each cell.
 */
export async function table<Row>(rows: Row[], columns: Column<Row>[]): Promise<string> {
  const available =
    (isTerminal(STDOUT) ? process.stdout.columns : Number(process.env.COLUMNS)) || Number.POSITIVE_INFINITY;
  const written = columns
    .map((column) => ({ ...column, cells: [paint("dim", column.title), ...rows.map(column.cell)] }))
    .filter(({ cells }) => cells.slice(1).some((cell) => plainText(cell)));
  const widthOf = await widthMeasure(written.flatMap(({ cells }) => cells));
  const filled = written.map((column) => ({
    ...column,
    width: Math.max(...column.cells.map((cell) => widthOf(cell))),
  }));

  let shown = filled;
  const total = (size: (column: (typeof shown)[number]) => number): number =>
    shown.reduce((sum, column) => sum + size(column) + GAP, -GAP);
  const droppable = filled.filter(({ keep }) => keep !== undefined).sort((a, b) => (a.keep ?? 0) - (b.keep ?? 0));
  for (const dropped of droppable) {
    if (total(({ width, minWidth = width }) => Math.min(width, minWidth)) <= available) break;
    shown = shown.filter((column) => column !== dropped);
  }
  // A wide column that had to go may have left room for narrow ones that went before it.
  for (const wanted of droppable.toReversed()) {
    if (total(({ width }) => width) + GAP + wanted.width > available) continue;
    shown = filled.filter((column) => column === wanted || shown.includes(column));
  }
  for (let excess = total(({ width }) => width) - available; excess > 0; excess--) {
    const [widest] = shown.filter(({ width, minWidth = width }) => width > minWidth).sort((a, b) => b.width - a.width);
    if (!widest) return rows.map((_, index) => block(filled, index + 1, available, widthOf)).join("\n\n");
    widest.width--;
  }

  const fit = (cell: string, width: number): string => {
    if (widthOf(cell) <= width) return cell + " ".repeat(width - widthOf(cell));
    const characters = [...plainText(cell)].slice(0, width);
    while (widthOf(characters.join("")) >= width) characters.pop();
    return fit(`${characters.join("")}…`, width);
  };
  const lineAt = (index: number): string =>
    shown
      .map(({ cells, width }) => fit(cells[index] ?? "", width))
      .join(" ".repeat(GAP))
      .trimEnd();
  return Array.from({ length: rows.length + 1 }, (_, index) => lineAt(index)).join("\n");
}
