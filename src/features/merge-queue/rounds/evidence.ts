// What gate runs prove. One pass shows that content is good. One failure shows nothing, as it may be chance.

/** A gate run that did not pass. */
export interface Failure {
  /** False if its command gave none: the run could not be carried out, or its pass was not verified. */
  hasResult: boolean;
  /** What failed, in the run's own words. */
  lines: string[];
}

/** The runs of one content. Undefined is a pass. */
export type Runs<F> = (F | undefined)[];

const FAILURES_TO_BE_SURE = 2;
const MAX_REPEATS = 4;

/** Whether `later` reports nothing but what `earlier` did, apart from times, counts and ids. */
export function repeatsFailure(later: Failure, earlier: Failure): boolean {
  const withoutNumbers = (line: string): string => line.replace(/\w*\d[\w.]*/g, "");
  const known = new Set(earlier.lines.map(withoutNumbers));
  return later.hasResult === earlier.hasResult && later.lines.every((line) => known.has(withoutNumbers(line)));
}

/** Tests one content until it passes (undefined), has failed twice in a way that `counts`, or has had all its runs. */
export async function testUntilSure<F extends Failure>(
  test: () => Promise<F | undefined>,
  counts: (failure: F) => boolean,
  runs: Runs<F> = [],
): Promise<{ failure: F; isSure: boolean } | undefined> {
  while (!runs.includes(undefined)) {
    const failures = runs as F[];
    const counted = failures.filter(counts);
    if (counted.length >= FAILURES_TO_BE_SURE) return { failure: counted.at(-1) as F, isSure: true };
    if (failures.length >= MAX_REPEATS)
      return { failure: failures.findLast((one) => !counts(one)) as F, isSure: false };
    runs.push(await test());
  }
  return undefined;
}

/**
 * The first of several contents that fails, where the last is known to fail as `proven` did. `earlier` has the runs
 * so far of each of the others. A single run steers the search, but only a repeated failure ends it.
 * Undefined if the runs that would decide give no result.
 */
export async function findFirstFailing<F extends Failure>(
  earlier: Runs<F>[],
  proven: F,
  test: (at: number) => Promise<F | undefined>,
): Promise<{ at: number; failure: F } | undefined> {
  // Some content keeps the gate from giving a result, as by breaking the install.
  const counts = ({ hasResult }: F): boolean => hasResult || !proven.hasResult;
  for (;;) {
    const passing = earlier.findLastIndex((runs) => runs.includes(undefined));
    const tried = earlier.findIndex((runs, at) => at > passing && runs.length > 0);
    const failing = tried < 0 ? earlier.length : tried;
    if (failing > passing + 1) {
      // Most fail from the start.
      const at = passing < 0 ? 0 : (passing + failing) >> 1;
      earlier[at]?.push(await test(at));
      continue;
    }
    if (tried < 0) return { at: failing, failure: proven };
    const found = await testUntilSure(() => test(failing), counts, earlier[failing]);
    if (found) return found.isSure ? { at: failing, failure: found.failure } : undefined;
  }
}
