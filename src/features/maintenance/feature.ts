import type { Feature } from "../../core/feature.ts";
import { checkData, createBackup } from "./operations.ts";

export const maintenanceFeature: Feature = { operations: [createBackup, checkData] };
