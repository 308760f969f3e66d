import type { Command } from "commander";
import { addBackupCommands } from "./backup.ts";
import { addDoctorCommand } from "./doctor.ts";
import { addServiceCommands } from "./service.ts";

export function addSetupCommands(program: Command): void {
  addServiceCommands(program);
  addDoctorCommand(program);
  addBackupCommands(program);
}
