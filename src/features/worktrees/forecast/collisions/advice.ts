import type { Finding, MigrationCollision } from "./model.ts";

const TOOL_NAMES: Record<Finding["tool"], string> = {
  alembic: "Alembic",
  django: "Django",
  rails: "Rails",
  prisma: "Prisma",
  drizzle: "Drizzle",
};

const CAUSES: Record<Finding["reason"], string> = {
  same_parent: "both sides continue from the same migration, so the history would have two ends",
  missing_parent: "one side builds on a migration that the other deletes or renames",
  same_version: "two migrations have the same version",
  same_name: "two migrations have the same name",
  same_object: "both sides change the same table, column, index or type",
};

function describeFix({ tool, reason }: Finding): string {
  if (reason === "missing_parent") return "point the new migration at one that still exists";
  if (reason === "same_name") return "rename its migration's file and class";
  if (reason === "same_version") return `give its migration a new ${tool === "rails" ? "timestamp" : "`revision`"}`;
  if (tool === "alembic") return "set its `down_revision` to the other's head, or run `alembic merge heads`";
  if (tool === "django") return "run `python manage.py makemigrations --merge`";
  if (tool === "prisma") return "delete its migration and run `prisma migrate dev`";
  return "delete its migration with the snapshot, and run `drizzle-kit generate`";
}

export function describeCollision(finding: Finding): MigrationCollision {
  return {
    ...finding,
    message: `${TOOL_NAMES[finding.tool]} migrations collide: ${CAUSES[finding.reason]}.`,
    hint: `In the branch that lands second, bring in the first, then ${describeFix(finding)}.`,
  };
}
