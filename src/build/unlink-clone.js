// For a global install from a git URL, npm links its temporary clone into the prefix and then unpacks the package through
// that link, over the files that it is packing. This puts an empty folder in the link's place.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { npm_config_global_prefix: prefix = "", npm_package_name: name = "", _PACOTE_NO_PREPARE_ } = process.env;
const installed = join(prefix, "lib/node_modules", name);
// npm prepares the clone twice. The variable marks the first time, when it still needs the link.
const isAboutToPack = process.cwd().includes("/_cacache/tmp/git-clone") && !_PACOTE_NO_PREPARE_;

if (isAboutToPack && existsSync(installed) && realpathSync(installed) === process.cwd()) {
  unlinkSync(installed);
  mkdirSync(installed);
}
