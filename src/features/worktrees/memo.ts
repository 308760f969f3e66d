const MAX_REMEMBERED = 20_000;

/** Answers that never change, such as those about commits. Callers who ask at once share one; failures are not kept. */
export class Memo<T> {
  private readonly answers = new Map<string, Promise<T>>();

  constructor(private readonly capacity: number = MAX_REMEMBERED) {}

  get(key: string, ask: () => Promise<T>): Promise<T> {
    const answer = this.answers.get(key) ?? ask();
    if (!this.answers.delete(key)) answer.catch(() => this.answers.delete(key));
    this.answers.set(key, answer);
    const [leastRecent = ""] = this.answers.keys();
    if (this.answers.size > this.capacity) this.answers.delete(leastRecent);
    return answer;
  }

  clear(): void {
    this.answers.clear();
  }
}
