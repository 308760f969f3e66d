declare module "../../core/events/events.ts" {
  interface Topics {
    /** The connection, a worker or its load changed. */
    cluster: object;
  }
}

export {};
