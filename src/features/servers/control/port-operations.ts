import { z } from "zod";
import { line } from "../../../core/operations/fields.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { namedProject, Projects, portField } from "../../projects/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { Sites } from "../sites/sites.ts";
import { compactStatus, describeCompactly } from "../status/status.ts";
import { Switcher } from "./switching.ts";

export const setProjectPort = defineOperation({
  name: "set_project_port",
  summary: "Move a project to another stable port. Its servers stop, and the active one starts again.",
  input: z.strictObject({ projectId: line(200), port: portField }),
  output: compactStatus.extend({ port: z.int() }),
  permission: "person",
  effect: "write",
  job: true,
  async handler({ projectId, port }, call) {
    const { app, caller } = call;
    const project = await namedProject(app, projectId, caller);
    call.about(`${project.name} to ${port}`);
    const site = app.use(Sites).get(project);
    const { activeWorktreeId, serving } = site.row;
    const { repository, dir, path } = project;
    call.pointOfNoReturn();
    await app.use(Projects).applyPort(project, { repository, dir, path, port }, caller);
    if (activeWorktreeId && serving)
      await app.use(Switcher).activate([app.use(ServerPool).server(site, activeWorktreeId)], call);
    return { ...describeCompactly(app, site), port };
  },
});
