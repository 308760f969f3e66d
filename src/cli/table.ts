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

interface Cell {
  text: string;
  /** Without its colours. */
  plain: string;
}

type WidthOf = (plain: string) => number;

/** The library is loaded only for text that needs it: its Unicode tables take as long as the rest of a command. */
async function widthMeasure(cells: Cell[]): Promise<WidthOf> {
  if (NARROW_TEXT.test(cells.map(({ plain }) => plain).join(""))) return (plain) => plain.length;
  return (await import("string-width")).default;
}

const EMPTY_CELL: Cell = { text: "", plain: "" };

function fit({ text, plain }: Cell, width: number, widthOf: WidthOf): string {
  if (widthOf(plain) <= width) return text + " ".repeat(width - widthOf(plain));
  const characters = [...plain].slice(0, width);
  while (widthOf(characters.join("")) >= width) characters.pop();
  const cut = `${characters.join("")}…`;
  return fit({ text: cut, plain: cut }, width, widthOf);
}

/** One row, a cell to a line. A cell that does not fit beside its title goes below it, whole, so that it can be copied. */
function block(columns: { cells: Cell[] }[], row: number, room: number, widthOf: WidthOf): string {
  const pairs = columns.map(({ cells }) => ({ title: cells[0] ?? EMPTY_CELL, cell: cells[row] ?? EMPTY_CELL }));
  const titleWidth = Math.max(...pairs.map(({ title }) => widthOf(title.plain))) + GAP;
  return pairs
    .filter(({ cell }) => cell.plain)
    .map(({ title, cell }) =>
      titleWidth + widthOf(cell.plain) <= room
        ? fit(title, titleWidth, widthOf) + cell.text
        : `${title.text}\n${cell.text}`,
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
  const toCell = (text: string): Cell => ({ text, plain: plainText(text) });
  const written = columns
    .map((column) => ({ ...column, cells: [paint("dim", column.title), ...rows.map(column.cell)].map(toCell) }))
    .filter(({ cells }) => cells.slice(1).some(({ plain }) => plain));
  const widthOf = await widthMeasure(written.flatMap(({ cells }) => cells));
  const filled = written.map((column) => ({
    ...column,
    width: Math.max(...column.cells.map(({ plain }) => widthOf(plain))),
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

  const lineAt = (index: number): string =>
    shown
      .map(({ cells, width }) => fit(cells[index] ?? EMPTY_CELL, width, widthOf))
      .join(" ".repeat(GAP))
      .trimEnd();
  return Array.from({ length: rows.length + 1 }, (_, index) => lineAt(index)).join("\n");
}
