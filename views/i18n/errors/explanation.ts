/**
 * What the page says of an error code. Give `english` when the error's own hint cannot be followed on the page, because
 * it names a flag, a tool or a command that has a button here. A code may have several causes, and the words fit all.
 * The advice stands in for each sentence of the hint that has no words of its own in views/i18n/hints.
 */
export type Explanation = [polishTitle: string, polishAdvice: string, english?: string];

export type Explanations = Record<string, Explanation>;
