import { eq } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import { CredentialSignals } from "../../core/callers/credentials.ts";
import { invalid, notFound } from "../../core/errors.ts";
import { report } from "../../system/diagnostics.ts";
import { hashSecret, randomId, randomSecret } from "../../system/secrets.ts";
import { type Device, devices } from "./tables.ts";

/** A visit is noted this often at most, since each note is a write to the disk. */
const SEEN_STEP_MS = 5 * 60_000;

/** The paired browsers, kept in memory and written through. */
export class Devices {
  private readonly byId = new Map<string, Device>();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    for (const device of await this.app.db.select().from(devices).orderBy(devices.pairedAt)) {
      this.byId.set(device.id, device);
    }
  }

  list(): Device[] {
    return [...this.byId.values()];
  }

  find(id: string): Device | undefined {
    return this.byId.get(id);
  }

  get(idOrName: string): Device {
    const [device, other] = this.list().filter(({ id, name }) => id === idOrName || name === idOrName);
    const hint = "`wts device list` shows the ids.";
    if (!device) throw notFound("device_not_found", `No paired device is called ${idOrName}.`, hint);
    if (other) throw invalid("ambiguous_device", `Several devices are called ${idOrName}: give its id.`, hint);
    return device;
  }

  /** Once the dashboard has moved, a dev server may get its old address, and with it what the browser stored there. */
  findByToken(token: string, address: string): Device | undefined {
    const hash = hashSecret(token);
    return this.list().find((device) => device.hash === hash && device.address === address);
  }

  outdatedSignal({ id }: Device): AbortSignal {
    return this.app.use(CredentialSignals).signalFor(`device:${id}`);
  }

  async add(name: string, address: string): Promise<{ device: Device; token: string }> {
    const token = `wts_device_${randomSecret()}`;
    const now = Date.now();
    const device = { id: randomId(), name, hash: hashSecret(token), address, pairedAt: now, lastSeenAt: now };
    await this.app.db.insert(devices).values(device);
    this.byId.set(device.id, device);
    this.announce(device);
    return { device, token };
  }

  async rename(device: Device, name: string): Promise<void> {
    await this.app.db.update(devices).set({ name }).where(eq(devices.id, device.id));
    device.name = name;
    this.announce(device);
  }

  noteVisit(device: Device): void {
    const lastSeenAt = Date.now();
    if (lastSeenAt - device.lastSeenAt < SEEN_STEP_MS) return;
    device.lastSeenAt = lastSeenAt;
    this.announce(device);
    const saving = this.app.db.update(devices).set({ lastSeenAt }).where(eq(devices.id, device.id));
    saving.catch((error: unknown) => report("could not note a device's visit", error));
  }

  async remove(device: Device): Promise<void> {
    await this.app.db.delete(devices).where(eq(devices.id, device.id));
    this.byId.delete(device.id);
    this.app.use(CredentialSignals).outdate(`device:${device.id}`);
    this.announce(device);
  }

  private announce({ id }: Device): void {
    this.app.events.publish({ topic: "devices", subject: id });
  }
}
