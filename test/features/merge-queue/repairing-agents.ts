import { until } from "../../support/sandbox.ts";

/** Does nothing in its first turn. In each later one it notes its prompt, and runs the repository's `repair.sh`. */
const AGENT = `#!/bin/sh
prompt=$(cat; echo "$@")
case "$prompt" in *"merge queue"*) echo "$prompt" >> "$PWD.prompts"; sh repair.sh ;; esac
`;

/** Puts that agent on the sandbox's PATH. */
export function repairingAgents(box) {
  box.write(box.bin, { claude: AGENT });
  return {
    async withAgent(main, branch) {
      await box.json(main, "wt", "agent", branch, "--detach", "--spec", "Work");
      await until(async () => (await box.json(main, "agent", "list")).every(({ live }) => !live));
    },
    untilEntry: (main, branch, fits) => until(async () => (await box.json(main, "wt", "queue", branch)).find(fits)),
  };
}
