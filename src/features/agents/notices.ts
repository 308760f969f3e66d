// What an agent should hear once, and is not worth a turn of its own. It goes along with whatever reaches the agent
// first: a hook's answer, a tool's answer or a message. Each is a file in the agent's folder, renamed once it is told.
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readTextFile, writeAtomically } from "../../system/files.ts";
import { digest } from "../../system/secrets.ts";
import { addToTranscript } from "./output/transcript.ts";

const WAITING = /^notice-[\w-]+\.md$/;
/** The rest wait for the next chance, so that a prompt or a tool's answer stays within its limit. */
const MAX_AT_ONCE = 3;

export function listWaiting(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => WAITING.test(name)).map((name) => join(folder, name));
}

/** Makes these, by their subjects, the notices that wait. A subject that the agent has been told of is left out. */
export function replaceNotices(folder: string, notices: Map<string, string>): void {
  const wanted = new Map([...notices].map(([subject, text]) => [join(folder, `notice-${digest(subject)}.md`), text]));
  for (const file of listWaiting(folder)) if (!wanted.has(file)) rmSync(file, { force: true });
  for (const [file, text] of wanted)
    if (readTextFile(file) !== text && !existsSync(`${file}.told`)) writeAtomically(file, text);
}

/** Of two processes that ask at once, the rename gives a notice to only one. */
export function markAsTold(folder: string): string[] {
  return listWaiting(folder)
    .slice(0, MAX_AT_ONCE)
    .flatMap((file) => {
      try {
        const wasTold = existsSync(`${file}.told`);
        renameSync(file, `${file}.told`);
        return wasTold ? [] : (readTextFile(`${file}.told`) ?? []);
      } catch {
        return [];
      }
    });
}

/** For an answer to the agent, which the transcript would not show. The caller must pass the text on. */
export function takeNotices(folder: string): string | undefined {
  const taken = markAsTold(folder);
  for (const text of taken) addToTranscript(folder, `· ${text}`);
  return taken.join("\n\n") || undefined;
}

export function appendNotices(folder: string, prompt: string): string {
  return [prompt, ...markAsTold(folder)].join("\n\n");
}
