import { LANGUAGES, Locale } from "../../views/i18n/locale.ts";
import type { App } from "../core/app.ts";
import type { Caller } from "../core/callers/caller.ts";
import { type AccountRule, meetsRule } from "../core/callers/roles.ts";
import { Dispatcher } from "../core/operations/dispatch.ts";
import type { InputOf, Operation, OutputOf } from "../core/operations/operation.ts";
import { Projects } from "../features/projects/index.ts";
import { KnownWorktrees } from "../features/worktree-state/index.ts";

export interface VisitEnvironment {
  Variables: { visit: Visit };
}

function knownTimeZone(name: string | null): string | undefined {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: name ?? undefined }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

/** The reader's choice of language, else the first of the browser's that we have. */
export function chooseLocale({ headers }: Pick<Request, "headers">, worktreeNames?: Locale["worktreeNames"]): Locale {
  const preferences = `${headers.get("x-switcher-language")},${headers.get("accept-language")}`.split(",");
  const language = preferences.map((wish) => LANGUAGES.find((known) => wish.trim().startsWith(known))).find(Boolean);
  return new Locale(language ?? "en", knownTimeZone(headers.get("x-switcher-time-zone")), worktreeNames);
}

/** One request from a paired browser. */
export class Visit {
  readonly locale: Locale;
  /** Where the browser has the dashboard open. */
  readonly origin: string;
  readonly parameters: URLSearchParams;

  constructor(
    readonly app: App,
    readonly caller: Caller,
    private readonly request: Request,
    /** The browser is on another device. */
    readonly isElsewhere: boolean,
  ) {
    this.locale = chooseLocale(request, app.use(KnownWorktrees).names.byPath);
    ({ origin: this.origin, searchParams: this.parameters } = new URL(request.url));
  }

  query(name: string): string | undefined {
    return this.parameters.get(name) || undefined;
  }

  /** The repository of a project that the caller may see, by the project's id or name. */
  findRepository(project: string | undefined): string | undefined {
    const visible = this.app.use(Projects).listFor(this.caller);
    return visible.find(({ id, name }) => id === project || name === project)?.repository;
  }

  /** Whether the caller's roles allow something that asks for `accounts`, in that project or else in any. */
  allows({ accounts }: { accounts?: AccountRule }, project?: string): boolean {
    return meetsRule(this.caller, accounts, this.findRepository(project));
  }

  /** Reads through the dispatcher, like every other caller. A job is awaited to its end. */
  async call<O extends Operation>({ name }: O, input: InputOf<O>): Promise<OutputOf<O>> {
    const { signal } = this.request;
    const { body } = await this.app.use(Dispatcher).dispatch(name, input, this.caller, { signal, toTheEnd: true });
    return body as OutputOf<O>;
  }
}
