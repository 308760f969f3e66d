import { eq } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import { notFound, overLimit } from "../../core/errors.ts";
import type { Environment } from "../../system/environment.ts";
import { serverProfiles } from "./tables.ts";

const MAX_PROFILES = 100;

/** Named sets of variables for servers. A project selects at most one. */
export class ServerProfiles {
  readonly all: Map<string, Environment> = new Map();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    for (const { name, variables } of await this.app.db.select().from(serverProfiles)) this.all.set(name, variables);
  }

  variablesOf(name: string | null): Environment {
    const variables = name === null ? {} : this.all.get(name);
    if (variables) return variables;
    throw notFound("profile_not_found", `There is no server profile ${name}.`, "`wts profile list` shows them.");
  }

  async save(name: string, variables: Environment): Promise<void> {
    if (!this.all.has(name) && this.all.size >= MAX_PROFILES) {
      throw overLimit("too_many_profiles", `There are already ${MAX_PROFILES} profiles.`, "Delete one first.");
    }
    await this.app.db
      .insert(serverProfiles)
      .values({ name, variables })
      .onConflictDoUpdate({ target: serverProfiles.name, set: { variables } });
    this.all.set(name, variables);
    this.app.events.publish({ topic: "servers" });
  }

  async delete(name: string): Promise<void> {
    await this.app.db.delete(serverProfiles).where(eq(serverProfiles.name, name));
    this.all.delete(name);
    this.app.events.publish({ topic: "servers" });
  }
}
