import type { Feature } from "../../core/feature.ts";
import { migrations } from "./migrations/index.ts";
import { releaseOwnClaims, releaseProjectClaim, renewProjectClaim, unlockProject } from "./operations.ts";
import { Reservations } from "./store.ts";

/** Holds and releases reservations. Taking one also switches a server, so that belongs to the servers feature. */
export const reservationsFeature: Feature = {
  operations: [renewProjectClaim, releaseProjectClaim, releaseOwnClaims, unlockProject],
  migrations,
  open: (app) => app.use(Reservations).load(),
  start: (app) => app.use(Reservations).watchExpiry(),
};
