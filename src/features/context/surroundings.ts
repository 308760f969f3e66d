import { z } from "zod";
import type { Call } from "../../core/operation.ts";
import type { Worktree } from "../../system/repository.ts";
import { factsProviders, Projects, type Scope, type WorktreeFacts, worktreeFacts } from "../projects/index.ts";
import { Reservations, reservationView, viewOf } from "../reservations/index.ts";

export const surroundings = z.object({
  ...worktreeFacts.pick({ receipts: true, servers: true }).shape,
  /** Of this repository's projects, whichever worktree they pin. */
  reservations: z.array(reservationView.extend({ project: z.string() })).optional(),
});

type Surroundings = z.output<typeof surroundings>;

/** What only the controller knows of a worktree. */
export async function surroundingsOf({ app }: Call, scope: Scope, worktree: Worktree): Promise<Surroundings> {
  const { repository, project } = scope;
  const request = { app, repository, project, worktrees: [worktree] };
  const provided = await Promise.all(app.contributions(factsProviders).map((provide) => provide(request)));
  const facts: WorktreeFacts = Object.assign({}, ...provided.map((byPath) => byPath.get(worktree.path)));
  const reservations = (project ? [project] : app.use(Projects).list(repository)).flatMap(({ id, name }) => {
    const reservation = app.use(Reservations).current(id);
    return reservation ? { project: name, ...viewOf(reservation) } : [];
  });
  return { receipts: facts.receipts ?? [], servers: facts.servers ?? [], reservations };
}
