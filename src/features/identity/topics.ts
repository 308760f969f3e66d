export {};

declare module "../../core/events/events.ts" {
  interface Topics {
    /** Who may read or write knowledge has changed. */
    "knowledge-access": object;
  }
}
