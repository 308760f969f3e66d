const FORMS = ["server\0status", "server\0status\0--json"];

/** Prompts and scripts poll this command, so it skips whatever it can. */
export function isPlainStatus(args: string[]): boolean {
  return FORMS.includes(args.join("\0"));
}
