import { and, eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { notFound, overLimit } from "../../../core/errors.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import type { Environment } from "../../../system/environment.ts";
import { digest } from "../../../system/secrets.ts";
import { assertProfileAsSeen, type ProfileSave, variablesToSave } from "../../projects/index.ts";
import { presetProfiles, testProfiles } from "../tables.ts";

const MAX_PROFILES = 100;

export interface AssignedProfile {
  name: string | null;
  variables: Environment;
  /** Differs when a variable or a value does. */
  digest: string;
}

/** Named sets of variables for runs. Each preset of a repository has at most one. */
export class TestProfiles {
  all: Map<string, Environment> = new Map();
  assignments: (typeof presetProfiles.$inferSelect)[] = [];
  private readonly changes = new Serial();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    const rows = await this.app.db.select().from(testProfiles).orderBy(testProfiles.name);
    this.all = new Map(rows.map(({ name, variables }) => [name, variables]));
    this.assignments = await this.app.db.select().from(presetProfiles);
  }

  named(name: string): Environment {
    const variables = this.all.get(name);
    if (variables) return variables;
    throw notFound("profile_not_found", `There is no test profile ${name}.`, "`wts test profile list` shows them.");
  }

  findAssigned(repository: string, preset: string): AssignedProfile {
    const name = this.assignments.find((row) => row.repository === repository && row.preset === preset)?.profile;
    const variables = name ? this.named(name) : {};
    return { name: name ?? null, variables, digest: digest(Object.entries(variables).sort()) };
  }

  save(save: ProfileSave): Promise<void> {
    const { name } = save;
    return this.changes.run(name, async () => {
      if (this.all.size >= MAX_PROFILES && !this.all.has(name)) {
        throw overLimit("too_many_profiles", `There are already ${MAX_PROFILES} test profiles.`, "Delete one first.");
      }
      const variables = variablesToSave(save, this.all.get(name));
      const insert = this.app.db.insert(testProfiles).values({ name, variables });
      await this.write(insert.onConflictDoUpdate({ target: testProfiles.name, set: { variables } }));
    });
  }

  delete(name: string, seen?: Environment): Promise<void> {
    const { db } = this.app;
    return this.changes.run(name, async () => {
      assertProfileAsSeen(name, this.named(name), seen);
      const assignments = db.delete(presetProfiles).where(eq(presetProfiles.profile, name));
      await this.write(db.batch([assignments, db.delete(testProfiles).where(eq(testProfiles.name, name))]));
    });
  }

  assign(repository: string, preset: string, profile: string | null): Promise<void> {
    const { db } = this.app;
    const clear = db
      .delete(presetProfiles)
      .where(and(eq(presetProfiles.repository, repository), eq(presetProfiles.preset, preset)));
    return this.write(
      profile ? db.batch([clear, db.insert(presetProfiles).values({ repository, preset, profile })]) : clear,
    );
  }

  private async write(change: PromiseLike<unknown>): Promise<void> {
    await change;
    await this.load();
    this.app.events.publish({ topic: "test-profiles" });
  }
}
