/** Frees the compiled form of code that is not running, such as what only a start needs. The rest is loaded again on use. */
export function dropUnusedCode(): void {
  globalThis.Bun?.shrink();
}

/** The executable starts far more reluctant than this, which keeps the compiler's 5 MiB out of an idle controller. */
const JIT_POLICY_UNDER_LOAD = 20;

export function compileHotCodeSooner(): void {
  globalThis.Bun?.unsafe.setJITPolicy(JIT_POLICY_UNDER_LOAD);
}
