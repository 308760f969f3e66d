import { z } from "zod";
import type { Caller } from "./caller.ts";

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

/** Cuts a page from `all`, and for an MCP caller cuts it further to fit. */
export function paginate<T>(all: T[], { offset, limit }: { offset: number; limit?: number }, caller: Caller): Page<T> {
  let items = all.slice(offset, limit === undefined ? undefined : offset + limit);
  if (caller.via === "mcp") {
    let bytes = 0;
    const overflow = items.findIndex((item) => {
      bytes += Buffer.byteLength(JSON.stringify(item));
      return bytes > MCP_PAGE_BYTES;
    });
    if (overflow >= 0) items = items.slice(0, Math.max(overflow, 1));
  }
  const end = offset + items.length;
  return { items, total: all.length, nextOffset: end < all.length ? end : null };
}
