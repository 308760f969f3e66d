import { readRules, toCommittedName } from "../git-filter/rules.ts";
import { isSameServer } from "../source/address.ts";
import type { Source } from "../source/source.ts";
import type { Copy } from "../tables.ts";
import { liesInCheckout } from "./names.ts";

/** Whether that copy can stand in for the source as it is configured now. */
export function fitsSource(copy: Copy, { repository, address, pathInCheckout }: Source): boolean {
  if (!isSameServer(copy.source, address)) return false;
  if (pathInCheckout !== (liesInCheckout(copy) ? copy.database : undefined)) return false;
  // Git turns a copy's name back into one source's. Were that to change, so would each commit of a file that has the name.
  const committed = readRules(repository)?.originals[copy.database];
  return committed === undefined || committed === toCommittedName(address);
}
