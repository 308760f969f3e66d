// The programs that the demo's repository runs. They are small, but their results are real.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, extname } from "node:path";
import { styleText } from "node:util";
import { invalid } from "../../core/errors.ts";
import { playAgent } from "./agent.ts";

const TYPES: Record<string, string> = { ".html": "text/html", ".css": "text/css" };

function tint(colour: "green" | "red" | "cyan" | "dim", text: string): string {
  return styleText(colour, text, { validateStream: false });
}

function readRedirects(): Map<string, string> {
  try {
    return new Map(Object.entries(JSON.parse(readFileSync("redirects.json", "utf8"))));
  } catch (error) {
    throw invalid("bad_redirects", `redirects.json: ${(error as Error).message}`, "Mend the file, then restart.");
  }
}

/** Serves the pages of the current folder. */
function server(): void {
  const redirects = readRedirects();
  const port = Number(process.env.PORT);
  createServer((request, response) => {
    const [path = "/"] = (request.url ?? "/").split("?");
    const file = basename(path) || "index.html";
    const type = TYPES[extname(file)];
    const location = redirects.get(path);
    if (location) response.writeHead(302, { location }).end();
    else if (type && existsSync(file)) response.writeHead(200, { "content-type": type }).end(readFileSync(file));
    else response.writeHead(404).end("Not found");
    const status = tint(response.statusCode < 400 ? "green" : "red", String(response.statusCode));
    console.log(`${tint("dim", new Date().toTimeString().slice(0, 8))} ${status} ${request.method} ${path}`);
  }).listen(port, "127.0.0.1", () => console.log(`${tint("green", "ready")} on port ${tint("cyan", String(port))}`));
}

/** Checks each match of `pattern` in every page, and prints the results as a test runner would. */
function checkPages(pattern: RegExp, claim: string, holds: (found: string) => boolean): void {
  const pages = readdirSync(".").filter((name) => name.endsWith(".html"));
  const results = pages.sort().flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(pattern)].map(([, found = ""]) => {
      const passes = holds(found);
      console.log(
        `${passes ? tint("green", "PASS") : tint("red", "FAIL")} ${page} ${tint("dim", "›")} ${found} ${claim}`,
      );
      return passes;
    }),
  );
  const failures = results.filter((passes) => !passes).length;
  console.log(`\n${tint(failures > 0 ? "red" : "green", `${results.length - failures} of ${results.length} passed`)}`);
  process.exitCode = failures > 0 ? 1 : 0;
}

export const PARTS = {
  server,
  links: (): void => checkPages(/href="([\w.-]+)"/g, "exists", existsSync),
  prices: (): void => checkPages(/class="price">([^<]*)/g, "is in whole euros", (price) => /^€[1-9]\d*$/.test(price)),
  agent: playAgent,
};
