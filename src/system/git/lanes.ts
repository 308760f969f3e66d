import { availableParallelism } from "node:os";

const CORES = Math.min(Math.max(availableParallelism(), 4), 8);

/** This many repositories can hang in one lane before another has to wait for them. */
const SPARE_PLACES = 16;

/**
 * Limits how many Git processes of one kind run at once, for each repository and in all. Once the shared places are
 * taken, a repository with nothing running still gets a spare one, so those that hang cannot stop the others.
 */
export class Lane {
  private readonly running = new Map<string, number>();
  private readonly waiting = new Map<string, (() => void)[]>();
  private total = 0;

  constructor(
    private readonly perRepository: number,
    private readonly shared: number = 2 * perRepository,
    private readonly spare: number = SPARE_PLACES,
  ) {}

  async run<T>(repository: string, work: () => Promise<T>): Promise<T> {
    await new Promise<void>((start) => {
      const queue = this.waiting.get(repository) ?? [];
      queue.push(start);
      this.waiting.set(repository, queue);
      this.startNext();
    });
    try {
      return await work();
    } finally {
      this.count(repository, -1);
      this.startNext();
    }
  }

  private countRunning(repository: string): number {
    return this.running.get(repository) ?? 0;
  }

  private count(repository: string, change: number): void {
    const running = this.countRunning(repository) + change;
    if (running > 0) this.running.set(repository, running);
    else this.running.delete(repository);
    this.total += change;
  }

  private hasRoom(repository: string): boolean {
    const running = this.countRunning(repository);
    return running < this.perRepository && this.total < this.shared + (running === 0 ? this.spare : 0);
  }

  /** The repository with the fewest running goes first. */
  private startNext(): void {
    for (;;) {
      const [next] = [...this.waiting].sort(([a], [b]) => this.countRunning(a) - this.countRunning(b));
      if (!next || !this.hasRoom(next[0])) return;
      const [repository, queue] = next;
      this.count(repository, 1);
      queue.shift()?.();
      // Among equals, it now comes last.
      this.waiting.delete(repository);
      if (queue.length > 0) this.waiting.set(repository, queue);
    }
  }
}

/** Each kind of call has its own lane, so that a switch never queues behind scans, nor a start behind fetches. */
const LANES: [commands: RegExp, lane: Lane][] = [
  // Look-ups of names.
  [
    /^(rev-parse|worktree list|for-each-ref|show-ref|config|symbolic-ref|remote|check-ref-format)( |$)/,
    new Lane(CORES),
  ],
  // Reads of objects and listings, which run no filter.
  [
    /^(rev-list|log|merge-base|diff-tree|ls-tree|ls-files|check-ignore|check-attr|cat-file(?! --filters))( |$)/,
    new Lane(CORES),
  ],
  // Work on content, which may run filters and merge drivers.
  [
    /^(status|diff|diff-files|diff-index|grep|cat-file|hash-object|add|update-index|write-tree|merge-tree|commit-tree)( |$)/,
    new Lane(CORES),
  ],
  // The network. These mostly wait, so more of them can run.
  [/^(fetch|pull|push|ls-remote|clone|submodule)( |$)/, new Lane(16)],
];

/** All the rest: checkouts, commits and changes of refs, which may run the user's hooks. */
const changes = new Lane(32);

/** The command and its arguments, without the options that come before it. */
function withoutGlobalOptions(args: string[]): string[] {
  const [first = ""] = args;
  return first.startsWith("-") ? withoutGlobalOptions(args.slice(first === "-c" || first === "-C" ? 2 : 1)) : args;
}

/** Its first two words, such as `worktree list`. */
export function commandOf(args: string[]): string {
  return withoutGlobalOptions(args).slice(0, 2).join(" ");
}

export function chooseLane(args: string[]): Lane {
  const command = commandOf(args);
  return LANES.find(([commands]) => commands.test(command))?.[1] ?? changes;
}
