import { findController } from "../system/controller/record.ts";
import { resolvePaths } from "../system/paths.ts";
import { connectAhead } from "../system/runtime.ts";

/** Bun starts its HTTP thread and connects while the command's own code is still loading. Nothing is sent. */
export async function preconnectToController(): Promise<void> {
  const controller = await findController(resolvePaths());
  if (controller) connectAhead(controller.url);
}
