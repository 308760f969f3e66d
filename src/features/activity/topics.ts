export {};

declare module "../../core/events/events.ts" {
  interface Topics {
    /** The MCP token was replaced. */
    "mcp-token": object;
  }
}
