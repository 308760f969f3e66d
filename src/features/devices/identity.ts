export {};

declare module "../../core/callers/caller.ts" {
  interface Identity {
    /** Set for a paired browser. */
    deviceId?: string;
    /** Set for the holder of a pairing token: the host and port at which it may pair a device. */
    pairsAt?: string;
  }
}
