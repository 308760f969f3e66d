import { execFile } from "node:child_process";
import { posix, relative } from "node:path";
import { promisify } from "node:util";
import {
  findInstalls,
  type Install,
  isNodeWorkspace,
  namesNodePackages,
  planPipInstall,
  VIRTUAL_ENVIRONMENTS,
} from "../../../system/dependencies/installs.ts";
import { childEnvironment } from "../../../system/environment.ts";
import { tryGit } from "../../../system/git/run.ts";
import { PYTHON_RUNNERS } from "../../../system/packages.ts";
import { isInside } from "../../../system/paths.ts";
import { findOwnServer } from "../../servers/index.ts";
import type { Proposal } from "../proposal.ts";
import type { SurveyedCheckout } from "./checkout.ts";

const FRAMEWORK_MODULES: Record<string, string> = { Django: "django", FastAPI: "fastapi", Flask: "flask" };
const PROGRAMS: Record<string, string> = { pip: "python3", bundler: "bundle" };
/** These cannot install without writing their lock file, which would count as each worktree's work. */
const MUST_LOCK = [
  { manifest: "composer.json", lockFile: "composer.lock", command: "composer install" },
  { manifest: "Gemfile", lockFile: "Gemfile.lock", command: "bundle install" },
];

function contains(outer: string, dir: string): boolean {
  return outer === "" || `${dir}/`.startsWith(`${outer}/`);
}

/** True for someone who keeps the app's packages outside the checkout, in a conda environment or the system's Python. */
async function usesOutsidePython(checkout: SurveyedCheckout, { dir, output = "" }: Install): Promise<boolean> {
  const python = checkout.findProgram("python3");
  const module = FRAMEWORK_MODULES[findOwnServer(checkout.root, checkout.path(dir))?.framework ?? ""];
  if (!python || !module || checkout.has(dir, output) || isInside(checkout.source, python)) return false;
  const probe = `import importlib.util, sys; sys.exit(not importlib.util.find_spec("${module}"))`;
  return promisify(execFile)(python, ["-c", probe], { cwd: "/", env: childEnvironment(), timeout: 20_000 }).then(
    () => true,
    () => false,
  );
}

async function isIgnoredFolder({ root }: SurveyedCheckout, dir: string, name: string): Promise<boolean> {
  return (await tryGit(root, ["check-ignore", "--", `./${posix.join(dir, name)}/`])) !== undefined;
}

/** A new virtual environment takes the name that the repository ignores, or its files would count as work. */
async function withIgnoredFolder(checkout: SurveyedCheckout, install: Install): Promise<Install> {
  const { dir, output = "" } = install;
  if (checkout.has(dir, output)) return install;
  for (const name of VIRTUAL_ENVIRONMENTS)
    if (await isIgnoredFolder(checkout, dir, name)) return planPipInstall(checkout.root, dir, name);
  return install;
}

/** The installs that the application may need. Each folder learns which Python is its own. */
export async function surveyInstalls(checkout: SurveyedCheckout, proposal: Proposal): Promise<Install[]> {
  const all = await findInstalls(checkout.root, checkout.dirs);
  const installs: Install[] = [];
  for (const install of all) {
    // With no lock file of its own, a folder belongs to the workspace around it.
    const isMember = installs.some(
      ({ dir, output, manager }) =>
        output === install.output &&
        manager !== "pip" &&
        contains(dir, install.dir) &&
        (output !== "node_modules" || isNodeWorkspace(checkout.path(dir))),
    );
    if (!install.lockFile && (isMember || !hasDependencies(checkout, install))) continue;
    if (install.manager === "pip" && (await usesOutsidePython(checkout, install))) {
      proposal.notes.push(
        `The python3 on your PATH has the framework of ${install.dir || "this repository"}, so all worktrees will use it and get no virtual environment.`,
      );
    } else installs.push(install.manager === "pip" ? await withIgnoredFolder(checkout, install) : install);
  }
  for (const dir of checkout.dirs) {
    for (const { manifest, lockFile, command } of MUST_LOCK)
      if (checkout.has(dir, manifest) && !checkout.has(dir, lockFile))
        proposal.notes.push(
          `Nothing installs ${posix.join(dir, manifest)}, since it has no ${lockFile}. Run \`${command}\`, commit that file, and write this config again.`,
        );
    const install = installs.findLast((install) => install.output?.endsWith("venv") && contains(install.dir, dir));
    const { manager, output = "" } = install ?? {};
    const own = VIRTUAL_ENVIRONMENTS.find((name) => checkout.has(dir, name));
    if (manager === "uv" || manager === "poetry") checkout.pythons.set(dir, PYTHON_RUNNERS[manager]);
    else if (install)
      checkout.pythons.set(dir, [relative(checkout.path(dir), checkout.path(install.dir, output, "bin/python"))]);
    else if (own)
      proposal.notes.push(
        `Nothing says how to make ${posix.join(dir, own)} again. Add a requirements.txt, or new worktrees will use python3.`,
      );
  }
  return installs;
}

/** A workspace's root may name no dependency of its own. */
function hasDependencies(checkout: SurveyedCheckout, { dir, output }: Install): boolean {
  const members = isNodeWorkspace(checkout.path(dir)) ? checkout.dirs.filter((other) => contains(dir, other)) : [dir];
  return output !== "node_modules" || members.some((member) => namesNodePackages(checkout.path(member)));
}

/** Lock files are installed with no config. The set-up is written out only for dependencies that have none. */
export async function proposeSetup(checkout: SurveyedCheckout, proposal: Proposal, installs: Install[]): Promise<void> {
  const runnables = [...proposal.projects, ...proposal.processes];
  const isRunIn = (dir: string): boolean => dir === "" || runnables.some(({ values }) => values.dir === dir);
  const runsPython = (dir: string): boolean =>
    runnables.some(
      ({ values }) => contains(dir, values.dir) && values.command?.some((word) => word.includes("venv/bin/")),
    );
  const needed = installs.filter(({ dir, manager }) => (manager === "pip" ? runsPython(dir) : isRunIn(dir)));
  for (const { dir, manager, lockFile, output } of needed) {
    proposal.found.push({
      kind: "install",
      name: manager,
      detail: lockFile ? posix.join(dir, lockFile) : `no lock file${dir && ` in ${dir}`}`,
    });
    const program = PROGRAMS[manager] ?? manager;
    proposal.needProgram(program, checkout.findProgram(program));
    // uv and Poetry put a .gitignore into what they make.
    if (!output || manager in PYTHON_RUNNERS) continue;
    const folder = `${posix.join(dir, output)}/`;
    if (!(await isIgnoredFolder(checkout, dir, output)))
      proposal.notes.push(`Add ${folder} to .gitignore, or what is installed there will count as a worktree's work.`);
  }
  if (needed.every(({ lockFile }) => lockFile)) return;
  proposal.others.push({
    path: ["worktrees"],
    comment: "Run in each new worktree. Once every folder has a lock file, this can go.",
    values: { setup: needed.flatMap(({ commands }) => commands) },
  });
}
