import { join } from "node:path";
import { ROOT } from "./compile.ts";
import { generateMigrations } from "./migrations.ts";

// With feature names as arguments, it writes only their migrations.
const features = process.argv.slice(2);
await generateMigrations(features);
if (features.length === 0) {
  // Imported only now, because the features import the migrations that were just written.
  const { generatedDocs } = await import("./reference.ts");
  for (const [file, content] of Object.entries(generatedDocs())) await Bun.write(join(ROOT, file), content);
}
