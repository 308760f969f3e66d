/**
 * The page's own words for the sentences of hints, written like phrases. A sentence needs them when it has a fact that
 * the advice for its error's code lacks. Give `english` when it cannot be followed on a page as it is. Empty words leave
 * the sentence out.
 */
export type Hints = Record<string, string | [polish: string, english: string]>;

export const LEFT_OUT: Hints[string] = ["", ""];
