import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { PERSON } from "../../src/core/callers/caller.ts";
import { recordToRow } from "../../src/features/knowledge/records.ts";
import { indexStatements } from "../../src/features/knowledge/search-index.ts";
import { records } from "../../src/features/knowledge/tables.ts";
import { LINK, openInProcess } from "../features/knowledge/support.ts";
import { request } from "../support/net.ts";
import { Sandbox } from "../support/sandbox.ts";
import { comparison, medians, milliseconds } from "./measure.ts";

const RECORDS = 100_000;
const BATCH = 1_000;
const SYLLABLES = "ka re mi to su na le po di va ch st an er in or".split(" ");

/** Each is in 20 records, so that neither side can stop at a full page. The phrase is made of the commonest words. */
const QUERIES = { "a word": "Idempotent", "a phrase": "kaka reka mika toka suka naka", "two characters": "迁移" };

/** The quickest scan that SQLite has. It folds only ASCII, so it does less than the index. */
const SCAN = `SELECT id FROM knowledge_records NOT INDEXED
  WHERE project_id = ?1 AND (body LIKE ?2 OR head ->> 'title' LIKE ?2) ORDER BY seq DESC LIMIT 25`;

/** Seeded words, of which a few are common and most are rare, as in prose. */
function wordsFrom(seed) {
  let state = seed;
  const word = () => {
    state = (state * 48_271) % 2_147_483_647;
    const digits = Math.floor(SYLLABLES.length ** (4 * (state / 2_147_483_647))) - 1;
    return [...digits.toString(16).padStart(2, "0")].reduce((text, digit) => SYLLABLES[parseInt(digit, 16)] + text, "");
  };
  return (count) => Array.from({ length: count }, word).join(" ");
}

/** Saves and indexes records as a write does, but a thousand to a commit. */
async function fill(db, model) {
  const words = wordsFrom(7);
  for (let first = 0; first < RECORDS; first += BATCH) {
    const batch = Array.from({ length: BATCH }, (_, index) => {
      const planted = Object.values(QUERIES)[(first + index) % (RECORDS / 20)] ?? "";
      return { ...model, id: `r${first + index}`, title: words(6), body: `${words(40)} ${planted} ${words(40)}` };
    });
    await db.batch([
      db.insert(records).values(batch.map(recordToRow)),
      ...batch.flatMap(indexStatements).map((statement) => db.run(statement)),
    ]);
  }
}

export async function search() {
  // The controller holds its database exclusively, so the scan reads a twin of it in this process.
  await using twin = new Sandbox();
  await using box = new Sandbox();
  for (const { dataDir } of [twin, box]) mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const { app, call } = await openInProcess(twin);
  const person = { ...PERSON, via: "api" };
  const { token, projectId } = await call(person, "set_up_identity");
  const memory = { projectId, title: "Model", body: "Model", category: "note", sources: [LINK], idempotencyKey: "k" };
  await fill(app.db, await call({ ...person, credential: token }, "knowledge_create_memory", memory));
  await app.db.$client.execute("VACUUM INTO ?", [join(box.dataDir, "store.db")]);
  const { url } = await box.controller();

  const rows = [];
  for (const [name, query] of Object.entries(QUERIES)) {
    const body = JSON.stringify({ operation: "search", input: { projectId, query: `"${query}"` } });
    const post = { method: "POST", headers: { authorization: `Bearer ${token}` }, body };
    const indexed = async () => JSON.parse((await request(`${url}/api/knowledge`, post)).text).items;
    const scanned = async () => (await app.db.$client.execute(SCAN, [projectId, `%${query}%`])).rows;
    const [found, expected] = [await indexed(), await scanned()].map((list) => list.map(({ id }) => id).join());
    if (!found || found !== expected) throw new Error(`Search found ${found}, and the scan ${expected}.`);

    const [ours, scan] = await medians(15, ...[indexed, scanned].map((work) => () => milliseconds(work)));
    rows.push(comparison(`Knowledge search, 100,000 records: ${name}`, "ms", ours, ["a scan", scan], { atMost: 0.1 }));
  }
  return rows;
}
