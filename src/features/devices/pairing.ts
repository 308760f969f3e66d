import type { App } from "../../core/app.ts";
import { PERSON } from "../../core/callers/caller.ts";
import { CredentialSignals } from "../../core/callers/credentials.ts";
import type { Authenticator } from "../../core/slots.ts";
import { randomSecret, sameSecret } from "../../system/secrets.ts";
import { Devices } from "./devices.ts";

const LINK = "pairing-link";

/** The two secrets that act as the person and can pair a browser. Both are new at each start. */
export class Pairing {
  /** For the CLI and other programs, which read it from the controller's record. */
  readonly token: string = randomSecret();
  /** Not the same, because a link stays in a browser's history and has to end when that browser is removed. */
  linkToken: string = randomSecret();
  private readonly devicesWithLink = new Set<string>();

  constructor(private readonly app: App) {}

  noteLinkOpened(deviceId: string): void {
    this.devicesWithLink.add(deviceId);
  }

  /** Replaces the link if this device has opened it, and says whether it had. */
  withdrawLinkFrom(deviceId: string): boolean {
    if (!this.devicesWithLink.has(deviceId)) return false;
    this.linkToken = randomSecret();
    this.devicesWithLink.clear();
    this.app.use(CredentialSignals).outdate(LINK);
    this.app.events.publish({ topic: "pairing-link" });
    return true;
  }
}

export const authenticate: Authenticator = (token, listener, app, address) => {
  if (!token || listener !== "dashboard") return undefined;
  const pairing = app.use(Pairing);
  if (sameSecret(token, pairing.token)) return { ...PERSON, pairsAt: address };
  if (sameSecret(token, pairing.linkToken)) {
    return { ...PERSON, pairsAt: address, outdated: app.use(CredentialSignals).signalFor(LINK) };
  }
  const devices = app.use(Devices);
  const device = devices.findByToken(token, address);
  if (!device) return undefined;
  devices.noteVisit(device);
  return { ...PERSON, deviceId: device.id, outdated: devices.outdatedSignal(device) };
};
