import type { App } from "../../core/app.ts";
import { Slot } from "../../core/feature.ts";
import { Devices } from "./devices.ts";

/** A kind of credential that a browser keeps in the storage of one address: the dashboard's host and port. */
export interface SignInKind {
  listAddresses(app: App): string[];
  /** Ends those at these addresses, and counts them. */
  endAt(app: App, addresses: string[]): Promise<number>;
}

export const signIns: Slot<SignInKind> = new Slot();

export const pairedDevices: SignInKind = {
  listAddresses: (app) =>
    app
      .use(Devices)
      .list()
      .map(({ address }) => address),
  async endAt(app, addresses) {
    const devices = app.use(Devices);
    const ended = devices.list().filter(({ address }) => addresses.includes(address));
    for (const device of ended) await devices.remove(device);
    return ended.length;
  },
};
