import type { Reader } from "../../views/reader.ts";
import { limitedAccount } from "../core/callers/caller.ts";
import { findOwningRepository, meetsRule } from "../core/callers/roles.ts";
import { Dispatcher } from "../core/operations/dispatch.ts";
import type { Page } from "./module.ts";
import type { Visit } from "./visit.ts";

/** The fields by which an action's input names something in a repository. */
const NAMING_FIELDS = ["projectId", "worktreePath", "runId", "agent"];

/** The page, or else its tab, that the caller's roles do not allow. */
export function findClosedPart(visit: Visit, page: Page, query: URLSearchParams): Pick<Page, "accounts"> | undefined {
  const repository = visit.findRepository(query.get("project") ?? undefined);
  const isOpen = ({ accounts }: Pick<Page, "accounts">): boolean => meetsRule(visit.caller, accounts, repository);
  if (!isOpen(page)) return page;
  const tab = page.tabs?.find(({ tab }) => tab === query.get("tab")) ?? page.tabs?.find(isOpen) ?? page.tabs?.[0];
  return tab && !isOpen(tab) ? tab : undefined;
}

export function describeReader(visit: Visit, pages: Page[]): Reader {
  const { app, caller } = visit;
  const isOwner = !limitedAccount(caller);
  return {
    isOwner,
    accountId: caller.account?.id,
    mayCall(operation, input = {}) {
      if (isOwner) return true;
      const names = NAMING_FIELDS.map((field) => input[field]).filter((name) => typeof name === "string");
      const named = names.map((name) => findOwningRepository(app, name)).find(Boolean);
      const repository = named ?? visit.findRepository(visit.query("project"));
      return meetsRule(caller, app.use(Dispatcher).find(operation).accounts, repository);
    },
    mayOpen(href) {
      if (isOwner) return true;
      const query = new URL(href, visit.origin).searchParams;
      const page = pages.find(({ view }) => view === (query.get("view") ?? "home"));
      return !page || !findClosedPart(visit, page, query);
    },
  };
}
