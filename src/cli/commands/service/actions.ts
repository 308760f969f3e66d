import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { invalid, toAppError } from "../../../core/errors.ts";
import { type StartOptions, withAbsoluteFolders } from "../../../service/definition.ts";
import { installedService, pathsInUse, serviceManager } from "../../../service/installed.ts";
import * as lifecycle from "../../../service/lifecycle.ts";
import { runTool } from "../../../service/manager.ts";
import { describeService, serviceStatus } from "../../../service/status.ts";
import { findController, ownPorts } from "../../../system/controller/record.ts";
import { assertFolderOrNew } from "../../../system/files.ts";
import { resolvePaths } from "../../../system/paths.ts";
import { hasListener, portInUse } from "../../../system/ports.ts";
import { shellWord } from "../../../system/text.ts";
import { assertPerson } from "../../call.ts";
import { paint, paintState, print, show, usesJson } from "../../output.ts";
import { warnOfPlainHttp } from "../controller.ts";

type Parsed = StartOptions & { json?: boolean };

export async function status(): Promise<void> {
  const service = await serviceStatus();
  await show(service, () => {
    const { state, controller, options, file, problem } = service;
    const rows = {
      Dashboard: controller && `${controller.url} (\`wts open\` pairs a browser)`,
      MCP: controller?.mcpUrl,
      Options: options.map(shellWord).join(" "),
      File: service.installed && file,
      Problem: problem && `${problem.message} ${problem.hint}`,
    };
    const details = Object.entries(rows).flatMap(([name, value]) =>
      value ? `  ${name.padEnd(10)} ${paint(undefined, value)}` : [],
    );
    return [describeService(service, paintState(state)), ...details].join("\n");
  });
}

/** Checks the options first, so that the running controller is not stopped for a service that cannot start. */
async function assertCanStart(options: StartOptions): Promise<void> {
  for (const [flag, folder] of Object.entries({ "--data-dir": options.dataDir, "--state-dir": options.stateDir })) {
    if (folder !== undefined) assertFolderOrNew(folder, `${flag} ${folder}`);
  }
  const { port, mcpPort } = (await import("../../../controller/options.ts")).resolveOptions(options);
  const ours = ownPorts(await findController(resolvePaths()));
  for (const [flag, wanted] of Object.entries({ "--port": port, "--mcp-port": mcpPort })) {
    if (wanted === 0 || ours.includes(wanted) || !(await hasListener(wanted))) continue;
    throw await portInUse(wanted, `choose another with ${flag}`);
  }
}

export async function install({ json: _, ...given }: Parsed): Promise<void> {
  assertPerson("install the service");
  const options = withAbsoluteFolders(given);
  await serviceManager().assertAvailable();
  await assertCanStart(options);
  const former = await pathsInUse();
  const { dataDir } = await lifecycle.installService(options);
  await status();
  if (dataDir !== former.data) {
    print(`The data is now in ${dataDir}. What was in ${former.data} is still there.`, process.stderr);
  }
  await warnOfPlainHttp(options);
}

async function changeState(change: () => Promise<unknown>): Promise<void> {
  lifecycle.requireService();
  await serviceManager().assertAvailable();
  await change();
  await status();
}

export function start(): Promise<void> {
  return changeState(lifecycle.startService);
}

export function stop(): Promise<void> {
  assertPerson("stop the service");
  return changeState(serviceManager().stop);
}

export function restart(): Promise<void> {
  assertPerson("restart the service");
  return changeState(lifecycle.restartService);
}

export async function uninstall(): Promise<void> {
  assertPerson("uninstall the service");
  const { data } = resolvePaths(installedService()?.start);
  const uninstalled = await lifecycle.uninstallService();
  await show({ uninstalled, dataDir: data }, () =>
    uninstalled ? `The service is removed. Your data is still in ${data}.` : "The service is not installed.",
  );
}

export async function logs({ lines, follow = false }: { lines: number; follow?: boolean }): Promise<void> {
  if (follow && usesJson()) throw invalid("usage", "--follow never ends, so it has no JSON form.", "Leave one out.");
  const argv = serviceManager().logsCommand(lifecycle.requireService(), lines, follow);
  if (!follow) {
    const output = (await runTool(argv)).trimEnd();
    return show({ lines: output ? output.split("\n") : [] }, () => output || "The log is empty.");
  }
  const [program = "", ...args] = argv;
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(0));
  const reader = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => reader.kill());
  createInterface({ input: reader.stdout }).on("line", (line) => print(line));
  const [code] = await once(reader, "close");
  process.exitCode = code ? 1 : 0;
}

export async function run({ json: _, ...options }: Parsed): Promise<void> {
  const { startController } = await import("../../../controller/run.ts");
  try {
    // The options are checked first, so that bad ones do not stop the running controller.
    await assertCanStart(options);
    await lifecycle.takeOver();
    const { pid, version, url, mcpUrl } = await startController(options, "service");
    lifecycle.recordStartFailure(undefined);
    await show({ pid, url, mcpUrl }, () => `Worktree Switcher ${version} is running at ${url}, and MCP at ${mcpUrl}.`);
  } catch (error) {
    lifecycle.recordStartFailure(toAppError(error));
    throw error;
  }
  await warnOfPlainHttp(options);
}
