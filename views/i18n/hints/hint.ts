/**
 * The page's own words for the sentences of hints, written like phrases. A sentence needs them when it has a fact that
 * the advice for its error's code lacks. Give `english` when it cannot be followed on a page as it is.
 */
export type Hints = Record<string, string | [polish: string, english: string]>;

/** For a sentence that is meant for a program, or that the page says in another way. */
export const LEFT_OUT: Hints[string] = ["", ""];
