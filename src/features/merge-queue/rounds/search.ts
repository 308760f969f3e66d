// Decides which gate runs settle a batch. It knows nothing of Git: `Trials` does the work.
import { type Failure, findFirstFailing, type Runs, repeatsFailure, testUntilSure } from "./evidence.ts";

/** Why some tasks are tested together. */
export const PURPOSES = ["batch", "half", "again", "alone", "partner", "target", "repair"] as const;

export type Purpose = (typeof PURPOSES)[number];

export type Blame<Task, F> =
  | { kind: "fails_alone" | "fails_unexplained" | "target_failing" | "no_result"; failure: F }
  | { kind: "fails_with"; failure: F; other: Task }
  | { kind: "parent_dropped"; other: Task };

export interface Trials<Task, F> {
  /** Runs the gate on the target as it was before the batch, with these tasks merged in this order. */
  test(tasks: Task[], purpose: Purpose): Promise<F | undefined>;
  /** Moves the target to the content that has just passed. `tasks` begins with those that have landed already. */
  land(tasks: Task[]): Promise<void>;
  drop(task: Task, blame: Blame<Task, F>): Promise<void>;
  /** Whether `task` is stacked on `other`, directly or not. */
  isStackedOn(task: Task, other: Task): boolean;
}

/** A task is blamed only after this many failed runs in which all other tasks were ones that have landed. */
const FAILURES_TO_BLAME = 3;

/** The same for runs without a result, whose cause lies more often in the machine than in the task. */
const ATTEMPTS_TO_BLAME = 5;

/** After this many halvings, a batch of twenty has no room in its eight runs to repeat a run alone. */
const LONG_SEARCH = 5;

/** A task that has failed, and those stacked on it. They stay out of the next run. */
interface Accused<Task> {
  task: Task;
  children: Task[];
  wasLong: boolean;
}

class BatchSearch<Task, F extends Failure> {
  private readonly landed: Task[] = [];
  /** The tasks that repaired a failing target. No trial says anything without them. */
  private repairs: Task[] = [];
  private readonly runs: { tasks: Task[]; failure?: F }[] = [];
  private accused?: Accused<Task>;

  constructor(
    private waiting: Task[],
    private readonly trials: Trials<Task, F>,
  ) {}

  async run(): Promise<void> {
    while (this.waiting.length > 0 || this.accused) {
      let suspects = this.waiting;
      let halvings = 0;
      const landedBefore = this.landed.length;
      const hasFailed = suspects.length > 0 && (await this.tryToLand(suspects, "batch"));
      // If the rest has passed, the failures that it shared with the accused task now count against that one.
      const isOutdated = await this.settleAccused();
      if (!hasFailed || isOutdated) continue;
      for (; suspects.length > 1; halvings++) {
        const half = suspects.slice(0, suspects.length >> 1);
        suspects = (await this.tryToLand(half, "half")) ? half : suspects.slice(half.length);
      }
      await this.judge(suspects[0] as Task, halvings, this.landed.length > landedBefore);
    }
  }

  private async test(tasks: Task[], purpose: Purpose): Promise<F | undefined> {
    const failure = await this.trials.test(tasks, purpose);
    this.runs.push({ tasks, failure });
    return failure;
  }

  /** Returns the failure, if they do not land. */
  private async tryToLand(tasks: Task[], purpose: Purpose): Promise<F | undefined> {
    const failure = await this.test([...this.landed, ...tasks], purpose);
    if (failure) return failure;
    await this.trials.land([...this.landed, ...tasks]);
    this.landed.push(...tasks);
    this.waiting = this.waiting.filter((task) => !tasks.includes(task));
    return undefined;
  }

  /** `suspect` has failed once, on top of all that has landed. `hasPassed`: a run has passed since its batch failed. */
  private async judge(suspect: Task, halvings: number, hasPassed: boolean): Promise<void> {
    // One failure is more often chance than a failing target.
    if (halvings === 0 && !(await this.tryToLand([suspect], "again"))) return;
    const ofTarget = hasPassed ? undefined : await this.testTarget(this.landed);
    if (ofTarget) return this.lookForRepair(ofTarget);
    const failsAlone = this.listOthers(suspect).length > 0 && (await this.test(this.withNeeded([], suspect), "alone"));
    if (!failsAlone && !(await this.tryToLand([suspect], "again"))) return;
    const children = this.waiting.filter((other) => this.trials.isStackedOn(other, suspect));
    this.waiting = this.waiting.filter((other) => other !== suspect && !children.includes(other));
    this.accused = { task: suspect, children, wasLong: halvings >= LONG_SEARCH };
  }

  /** Undefined if the target passes with these landed tasks. */
  private async testTarget(landed: Task[]): Promise<Blame<Task, F> | undefined> {
    const found = await testUntilSure(
      () => this.test([...landed], "target"),
      ({ hasResult }) => hasResult,
    );
    return found && { kind: found.isSure ? "target_failing" : "no_result", failure: found.failure };
  }

  private isNeededBy(tasks: Task[], other: Task): boolean {
    return this.repairs.includes(other) || tasks.some((task) => this.trials.isStackedOn(task, other));
  }

  /** The landed tasks that the suspect can be tested without. */
  private listOthers(suspect: Task): Task[] {
    return this.landed.filter((task) => !this.isNeededBy([suspect], task));
  }

  /** Some landed tasks and the suspect, with the landed ones that they cannot do without. */
  private withNeeded(tasks: Task[], suspect: Task): Task[] {
    return [
      ...this.landed.filter((task) => tasks.includes(task) || this.isNeededBy([...tasks, suspect], task)),
      suspect,
    ];
  }

  /** On a failing target halving shows nothing, and a bad task can hide a repair. So each is tried by itself. */
  private async lookForRepair(blame: Blame<Task, F>): Promise<void> {
    const [all, failing] = [this.waiting, [...this.landed]];
    // The first has just failed by itself.
    for (const task of all.slice(1)) {
      const stack = all.filter((other) => other === task || this.trials.isStackedOn(task, other));
      if (await this.tryToLand(stack, "repair")) continue;
      // What made the target fail may have gone by itself.
      if (this.waiting.length > 0 && (await this.testTarget(failing))) this.repairs.push(...stack);
      return;
    }
    this.waiting = [];
    for (const task of all) await this.trials.drop(task, blame);
  }

  /** The failed runs in which all other tasks were ones that have landed. */
  private listOwnFailures(task: Task): F[] {
    return this.runs.flatMap(({ tasks, failure }) =>
      failure && tasks.includes(task) && tasks.every((other) => other === task || this.landed.includes(other))
        ? failure
        : [],
    );
  }

  /** The index of the first run that passed after this failure, or -1. */
  private findPassAfter(first?: F): number {
    const start = this.runs.findIndex(({ failure }) => failure === first);
    return this.runs.findIndex(({ failure }, index) => !failure && index > start);
  }

  /** Tests the accused task until it passes or is dropped. True if the target or the waiting tasks have changed. */
  private async settleAccused(): Promise<boolean> {
    const { accused } = this;
    if (!accused) return false;
    const { task, children } = accused;
    this.accused = undefined;
    for (;;) {
      const failures = this.listOwnFailures(task);
      const results = failures.filter(({ hasResult }) => hasResult);
      const isByResults = results.length >= FAILURES_TO_BLAME;
      const proof = isByResults ? results : failures.filter(({ hasResult }) => !hasResult);
      const isEnough = isByResults || proof.length >= ATTEMPTS_TO_BLAME;
      // Failures in an unbroken row may all come from an outage, so some run must have passed between two of them.
      const pass = this.findPassAfter(proof[0]);
      const lastFailure = this.runs.findIndex(({ failure }) => failure === failures.at(-1));
      if (isEnough && pass >= 0 && pass < lastFailure) {
        await this.trials.drop(task, await this.explain(accused, proof));
        for (const child of children) await this.trials.drop(child, { kind: "parent_dropped", other: task });
        return false;
      }
      const ofTarget = isEnough && pass < 0 ? await this.testTarget(this.landed) : undefined;
      if (!ofTarget && (await this.tryToLand([task], "again"))) continue;
      this.waiting = [...(ofTarget ? [task] : []), ...children, ...this.waiting];
      if (ofTarget) await this.lookForRepair(ofTarget);
      return true;
    }
  }

  /** `proof` shows that the task fails on what has landed. */
  private async explain({ task, wasLong }: Accused<Task>, proof: F[]): Promise<Blame<Task, F>> {
    const others = this.listOthers(task);
    const withFirst = (count: number): Task[] => this.withNeeded(others.slice(0, count), task);
    const listRuns = (wanted: Task[]): Runs<F> =>
      this.runs
        .filter(({ tasks }) => tasks.length === wanted.length && tasks.every((one) => wanted.includes(one)))
        .map(({ failure }) => failure);
    const earlier = others.map((_, count) => listRuns(withFirst(count)));
    const [alone, ...repeats] = earlier[0] ?? [];
    if (wasLong && alone && repeats.length === 0 && proof.some((one) => one !== alone && repeatsFailure(alone, one)))
      return { kind: "fails_alone", failure: alone };

    const proven = proof.at(-1) as F;
    const first = await findFirstFailing(earlier, proven, (count) =>
      this.test(withFirst(count), count === 0 ? "alone" : "partner"),
    );
    if (!first) return { kind: "fails_unexplained", failure: proven };
    const { at, failure } = first;
    return at === 0 ? { kind: "fails_alone", failure } : { kind: "fails_with", failure, other: others[at - 1] as Task };
  }
}

/** Lands or drops each task of a batch, in which parents come before their children. */
export function settleBatch<Task, F extends Failure>(batch: Task[], trials: Trials<Task, F>): Promise<void> {
  return new BatchSearch(batch, trials).run();
}
