import type { Feature } from "../../core/feature.ts";
import { authenticators } from "../../core/slots.ts";
import { Devices } from "./devices.ts";
import { migrations } from "./migrations/index.ts";
import { listDevices, pairDevice, removeDevice, renameDevice } from "./operations.ts";
import { authenticate } from "./pairing.ts";
import { pairedDevices, signIns } from "./sign-ins.ts";

/** The pairing link, and the browsers that it has paired. */
export const devicesFeature: Feature = {
  operations: [pairDevice, listDevices, renameDevice, removeDevice],
  migrations,
  contributions: [authenticators.provide(authenticate), signIns.provide(pairedDevices)],
  open: (app) => app.use(Devices).load(),
};
