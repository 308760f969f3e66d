import type { App } from "../../core/app.ts";
import { audit } from "../../core/operations/audit.ts";

/** Records a sign-in or the like. Failures are left out: anyone could fill the log with them. */
export function auditPerson(
  app: App,
  person: { id: string; name: string },
  action: string,
  how: string,
): Promise<void> {
  return audit(app, { role: "person", id: `account:${person.id}`, name: person.name, via: "dashboard" }, action, how);
}
