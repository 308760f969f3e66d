import { z } from "zod";

/** An MCP result carries its JSON twice, once escaped as text, and stays under 20 KB. */
export const MCP_PAGE_BYTES = 6_000;

export const pageInput = {
  offset: z.int().min(0).max(1_000_000).default(0),
  limit: z.int().min(1).max(10_000).optional(),
};

export const pageOutput = { total: z.int(), nextOffset: z.int().nullable() };

export interface Page<T> {
  items: T[];
  total: number;
  nextOffset: number | null;
}

export function paginate<T>(all: T[], { offset, limit }: { offset: number; limit?: number }): Page<T> {
  const items = all.slice(offset, limit === undefined ? undefined : offset + limit);
  const end = offset + items.length;
  return { items, total: all.length, nextOffset: end < all.length ? end : null };
}

/** For an operation's `shorten`: ends the page in `result[field]` where it stops fitting. One item always stays. */
export function shortenPage<Field extends string>(
  field: Field,
  result: Record<Field, unknown[]>,
  { offset }: { offset: number },
  maxBytes: number = MCP_PAGE_BYTES,
): Record<string, unknown> {
  const items = result[field];
  let bytes = 0;
  const overflow = items.findIndex((item, index) => {
    bytes += Buffer.byteLength(JSON.stringify(item));
    return index > 0 && bytes > maxBytes;
  });
  return overflow < 0 ? result : { ...result, [field]: items.slice(0, overflow), nextOffset: offset + overflow };
}
