import type { Command } from "commander";

export function addContextCommands(_program: Command): void {}
