// Pins this version: adds to the public surface, and keeps its data as a fixture if there is none for it yet.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { VERSION } from "../../src/system/version.ts";
import { Sandbox } from "../support/sandbox.ts";
import { answersTo } from "./answers.ts";
import { formatSurface, PINNED, removals, surface } from "./surface.ts";
import { tour } from "./tour.ts";

await using box = new Sandbox();
const { printed, projectId } = await tour(box);
const current = surface(printed);
const gone = existsSync(PINNED) ? removals(readFileSync(PINNED, "utf8"), current) : [];
if (gone.length > 0) throw new Error(`These were released, and must stay:\n${gone.join("\n")}`);
writeFileSync(PINNED, formatSurface(current));

const fixture = join(import.meta.dirname, "data", VERSION);
if (!existsSync(`${fixture}.db.gz`)) {
  await box.json(box.home, "stop");
  await Bun.write(`${fixture}.db.gz`, gzipSync(readFileSync(join(box.dataDir, "store.db"))));
  // Later versions read it where its repository does not exist.
  rmSync(join(box.home, "app"), { recursive: true });
  const search = (query, types) => ({ operation: "search", input: { projectId, query, types } });
  const calls = [
    ...["list_server_profiles", "list_test_profiles", "get_test_limits"].map((operation) => ({ operation, input: {} })),
    { operation: "knowledge", input: search("迁移", ["thread", "task"]) },
    { operation: "knowledge", input: search("a minute", ["memory"]) },
  ];
  await Bun.write(`${fixture}.json`, JSON.stringify(await answersTo(box, calls), null, 2));
}
