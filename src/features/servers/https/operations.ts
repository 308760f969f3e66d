import { resolve } from "node:path";
import { z } from "zod";
import { conflict, invalid } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { projectField } from "../../projects/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { resolveSites } from "../control/targets.ts";
import { takeDownRemedy } from "../remedies.ts";
import { PreviewNames } from "../sites/preview-names.ts";
import type { HttpsSetting } from "../tables.ts";
import { certificateFiles, ensureCertificate } from "./certificates.ts";

export const setProjectHttps = defineOperation({
  name: "set_project_https",
  summary: "Serve a stopped project's stable port over HTTPS, with a generated certificate or your own files.",
  input: z.strictObject({
    ...projectField,
    enabled: z.boolean(),
    certFile: line(4096).optional(),
    keyFile: line(4096).optional(),
  }),
  output: z.object({ projectId: z.string(), name: z.string(), url: z.string(), certFile: z.string().nullable() }),
  permission: "person",
  effect: "write",
  async handler({ projectId, enabled, certFile, keyFile }, { app, caller, about }) {
    const [site] = (await resolveSites(app, { projectId }, caller)).sites;
    const { id, name, repository } = site.project;
    about(`${name}: ${enabled ? "on" : "off"}`);
    if (Boolean(certFile) !== Boolean(keyFile) || (certFile && !enabled)) {
      const hint = "Give both files when turning HTTPS on, or neither to have them generated.";
      throw invalid("invalid_certificate", "A certificate and its key go together.", hint);
    }
    if (
      app
        .use(ServerPool)
        .list(site)
        .some(({ isLive }) => isLive)
    ) {
      throw conflict(
        "project_running",
        `HTTPS can change only while ${name} is stopped.`,
        "Run `wts down` first.",
      ).offering(takeDownRemedy(site.project));
    }
    const absolute = (file: string): string => resolve(caller.directory ?? "/", file);
    const chosen: HttpsSetting =
      certFile && keyFile
        ? { kind: "files", certFile: absolute(certFile), keyFile: absolute(keyFile) }
        : { kind: "generated" };
    const https = enabled ? chosen : null;
    const previews = app
      .use(PreviewNames)
      .all(repository)
      .map((row) => row.name);
    if (https) await ensureCertificate(app.paths, id, https, previews);

    await site.update({ https });
    if (site.hasGateway) {
      await site.close();
      await site.open(site.row.direct);
    }
    return { projectId: id, name, url: site.url, certFile: https && certificateFiles(app.paths, id, https).certFile };
  },
});
