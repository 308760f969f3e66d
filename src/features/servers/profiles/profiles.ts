import { eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { notFound, overLimit } from "../../../core/errors.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import type { Environment } from "../../../system/environment.ts";
import { assertProfileAsSeen, type ProfileSave, variablesToSave } from "../../projects/index.ts";
import { serverProfiles } from "../tables.ts";

const MAX_PROFILES = 100;

/** Named sets of variables for servers. A project selects at most one. */
export class ServerProfiles {
  readonly all: Map<string, Environment> = new Map();
  private readonly changes = new Serial();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    for (const { name, variables } of await this.app.db.select().from(serverProfiles)) this.all.set(name, variables);
  }

  variables(name: string | null): Environment {
    const variables = name === null ? {} : this.all.get(name);
    if (variables) return variables;
    throw notFound("profile_not_found", `There is no server profile ${name}.`, "`wts profile list` shows them.");
  }

  save(save: ProfileSave): Promise<void> {
    const { name } = save;
    return this.changes.run(name, async () => {
      if (!this.all.has(name) && this.all.size >= MAX_PROFILES) {
        throw overLimit("too_many_profiles", `There are already ${MAX_PROFILES} profiles.`, "Delete one first.");
      }
      const variables = variablesToSave(save, this.all.get(name));
      await this.app.db
        .insert(serverProfiles)
        .values({ name, variables })
        .onConflictDoUpdate({ target: serverProfiles.name, set: { variables } });
      this.all.set(name, variables);
      this.app.events.publish({ topic: "server-profiles" });
    });
  }

  delete(name: string, seen?: Environment): Promise<void> {
    return this.changes.run(name, async () => {
      assertProfileAsSeen(name, this.variables(name), seen);
      await this.app.db.delete(serverProfiles).where(eq(serverProfiles.name, name));
      this.all.delete(name);
      this.app.events.publish({ topic: "server-profiles" });
    });
  }
}
