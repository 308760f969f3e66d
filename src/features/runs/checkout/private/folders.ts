import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { childEnvironment, type Environment } from "../../../../system/environment.ts";
import type { Execution } from "../../execution/execution.ts";
import type { CheckoutLayout } from "../../surroundings/layout.ts";
import { RunOverlay } from "../overlay/run-overlay.ts";
import type { Workspace } from "../warm/workspace.ts";
import { PrivateHome } from "./home.ts";
import { type Relinking, redirectLinks } from "./links.ts";
import { PythonCopies } from "./pythons.ts";
import { BUILD_CACHES, KEYED_CACHES, ROUTINELY_WRITTEN } from "./shared-folders.ts";

/** What a run gets in place of the folders outside its workspace that tests commonly write to. */
export interface PrivateFolders {
  /** They lead the run's programs there. */
  variables: Environment;
  home: PrivateHome;
  pythons: PythonCopies;
  overlay?: RunOverlay;
  relinking?: Relinking;
}

/** Call it once the checkout has its included files. All of it goes, or is repaired, when the workspace is released. */
export async function openPrivateFolders(
  execution: Execution,
  workspace: Workspace,
  layout: CheckoutLayout,
  cleanup: AsyncDisposableStack,
): Promise<PrivateFolders> {
  const { host, run, log } = execution;
  const { ownFolders, settings, maxBytes } = host.workspaces;
  const note = (text: string): void => log.note(text);
  const users = childEnvironment(run.searchPath);
  // One that began in the run's own home or overlay would go with the run.
  for (const folder of settings.shared_folders) await mkdir(folder, { recursive: true }).catch(() => {});
  const home = new PrivateHome(workspace.folder, users, ownFolders, settings.shared_folders);
  await home.fill();
  const short = workspace.shortFolder.open(home.folder, users.TMPDIR || "/tmp");
  const pythons = new PythonCopies(workspace, { repository: run.repository, ownFolders, maxBytes, note });
  const activated = await pythons.activate(users);
  const searchPath = home.redirectSearchPath(activated.PATH ?? run.searchPath, short.home);
  const overlay = await RunOverlay.open(execution, workspace.folder, {
    ...{ settings, users, home, layout },
    pool: host.workspaces.pool.folder,
    ownFolders: [...ownFolders, dirname(short.home)],
  });
  cleanup.defer(async () => {
    await overlay?.unmount();
    const lost = await overlay?.findWrite(ROUTINELY_WRITTEN).catch(() => undefined);
    if (lost)
      note(
        `What the run wrote outside its workspace goes with it, such as ${lost}. To keep it, put its folder in \`shared_folders\`.`,
      );
    home.handOver(overlay ? KEYED_CACHES : BUILD_CACHES);
  });
  // Only now, since finding that path has followed links.
  home.beginSetup(overlay);
  const variables = {
    ...home.listVariables(short.home),
    ...{ TMPDIR: short.temporary, TMP: short.temporary, TEMP: short.temporary },
    ...activated,
    ...(searchPath !== run.searchPath && { PATH: searchPath }),
  };
  const copyPython = (path: string): Promise<string | undefined> => pythons.copyIfEnvironment(path);
  const mayCopy = (path: string): boolean => home.mayCopy(path);
  return { variables, home, pythons, overlay, relinking: await redirectLinks({ layout, mayCopy, copyPython, note }) };
}
