import type { z } from "zod";
import type { App } from "./app.ts";
import { settings } from "./tables.ts";

/** A value that the CLI and the dashboard can change. Its schema supplies the default. */
export interface Setting<Schema extends z.ZodType> {
  key: string;
  schema: Schema;
}

export class Settings {
  private readonly values = new Map<string, unknown>();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    for (const { key, value } of await this.app.db.select().from(settings)) this.values.set(key, value);
  }

  get<Schema extends z.ZodType>({ key, schema }: Setting<Schema>): z.output<Schema> {
    return schema.parse(this.values.get(key));
  }

  async set<Schema extends z.ZodType>({ key }: Setting<Schema>, value: z.output<Schema>): Promise<void> {
    await this.app.db
      .insert(settings)
      .values({ key, value })
      .onConflictDoUpdate({ target: settings.key, set: { value } });
    this.values.set(key, value);
    this.app.events.publish({ topic: "settings", subject: key });
  }
}
