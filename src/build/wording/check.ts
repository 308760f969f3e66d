// Part of `npm run check`: whatever the controller may put on a page can be read and followed there, in each language.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import * as ts from "typescript/ast";
import { API } from "typescript/async";
import { HINTS } from "../../../views/i18n/hints/index.ts";
import { activityPhrases } from "../../../views/i18n/phrases/activities.ts";
import { englishPhrases } from "../../../views/i18n/phrases/english.ts";
import { POLISH_PHRASES } from "../../../views/i18n/phrases/index.ts";
import { splitAtValues } from "../../../views/i18n/phrases/phrase.ts";
import { validationPhrases } from "../../../views/i18n/phrases/validation.ts";
import { ABOUT_A_PATH } from "../../../views/i18n/worktree-names.ts";
import { ROOT } from "../compile.ts";
import { checkHint, checkMessage, checkOwnWords } from "./rules.ts";
import { Sampler, UNKNOWN, walk } from "./samples.ts";
import { findShown } from "./shown.ts";
import { listPhrases, spell } from "./spell.ts";

/** These fail before there is a page. */
const NEVER_SHOWN = ["src/system/{controller,database}/**", "src/features/cluster/worker/{join,membership}.ts"];

await using api = new API({ cwd: ROOT });
const sources = new Map<string, ts.SourceFile>();
for (const file of globSync("src/{core,dashboard,features,notes,presentation,system}/**/*.{ts,tsx}", {
  cwd: ROOT,
  ignore: NEVER_SHOWN,
}))
  sources.set(file, (await api.createSourceFile(file, readFileSync(join(ROOT, file), "utf8"))).sourceFile);

const sampler = new Sampler([...sources.values()]);
const sample = (node: ts.Node | undefined): string[] =>
  sampler.sample(node).map((text) => text.split(UNKNOWN).reduce((all, part, index) => `${all}Value${index}${part}`));

const faults = new Set(checkOwnWords());
const written = new Set<string>();
let count = 0;
for (const [file, source] of sources) {
  walk(source, (node) => {
    if (ts.isStringLiteral(node) || ts.isTemplateLiteral(node)) for (const text of spell(node)) written.add(text);
    const { code, message, hint } = findShown(node) ?? {};
    if (!message && !hint) return;
    count++;
    const [messages, hints] = [sample(message), hint ? sample(hint) : []];
    for (const text of [...messages, ...hints]) written.add(text);
    const codes = sampler.sample(code).map((one) => (one.includes(UNKNOWN) ? undefined : one));
    const found = [
      ...listPhrases(message)
        .filter((phrase) => !Object.hasOwn(POLISH_PHRASES, phrase))
        .map((phrase) => `add the Polish of ${JSON.stringify(phrase)} to views/i18n/phrases`),
      ...messages.flatMap(checkMessage),
      ...hints.flatMap((text) => codes.flatMap((one) => checkHint(one, text))),
    ];
    for (const fault of found) faults.add(`${file}: ${fault}`);
  });
}

const everything = [...written].join("\n");
const isWritten = (part: string): boolean => everything.includes(part.replace(/^\W+|\W+$/g, ""));
for (const phrase of Object.keys({ ...POLISH_PHRASES, ...activityPhrases, ...HINTS, ...ABOUT_A_PATH }))
  if (!splitAtValues(phrase).every(isWritten))
    faults.add(`views/i18n: remove ${JSON.stringify(phrase)}, which the source no longer says`);
for (const phrase of Object.keys(englishPhrases))
  if (!Object.hasOwn({ ...POLISH_PHRASES, ...validationPhrases }, phrase))
    faults.add(`views/i18n/phrases/english.ts: remove ${JSON.stringify(phrase)}, which is no phrase`);

console.log([...faults].join("\n") || `All ${count} messages can be read and followed on a page.`);
process.exitCode = faults.size > 0 ? 1 : 0;
