import { queueUnlessAborted } from "../../system/abort.ts";

/** Runs work one at a time for each key, in the order it was asked for. */
export class Serial {
  private readonly tails = new Map<string, Promise<unknown>>();
  private readonly waiting = new Map<string, Promise<unknown>>();

  /** For work that is the same whoever asks. Callers share a turn that has not begun, so none waits for more than two. */
  share<T>(key: string, work: () => Promise<T>): Promise<T> {
    const begin = (): Promise<T> => {
      this.waiting.delete(key);
      return work();
    };
    if (!this.waiting.has(key)) this.waiting.set(key, this.enqueue(key, begin));
    return this.waiting.get(key) as Promise<T>;
  }

  /** If `signal` aborts before its turn, this rejects at once and `work` never runs. */
  run<T>(key: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return queueUnlessAborted((queued) => this.enqueue(key, queued), work, signal);
  }

  private enqueue<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.tails.get(key) ?? Promise.resolve()).then(work);
    const release = (): void => {
      if (this.tails.get(key) === tail) this.tails.delete(key);
    };
    const tail = result.then(release, release);
    this.tails.set(key, tail);
    return result;
  }
}
