/** Polls until `check` returns something truthy, and returns that. A throw counts as "not yet". */
export async function until(check, timeoutMs = 30_000) {
  const deadline = performance.now() + timeoutMs;
  for (let last: unknown; ; await Bun.sleep(25)) {
    try {
      last = await check();
      if (last) return last;
    } catch (error) {
      last = error;
    }
    if (performance.now() > deadline) throw new Error(`Never true: ${check}\nLast: ${last}`);
  }
}
