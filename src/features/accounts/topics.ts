export {};

declare module "../../core/events/events.ts" {
  interface Topics {
    /** An account, its roles or its invitation changed. */
    accounts: object;
  }
}
