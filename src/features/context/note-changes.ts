import type { ChangeDetector } from "../../core/events/change-detectors.ts";
import { notesFolder } from "../../notes/store.ts";
import { onAbort } from "../../system/abort.ts";
import { watchFolder } from "../../system/watching.ts";
import { Projects } from "../projects/index.ts";

/** The CLI, and other programs too, save a note without telling the controller. */
export const noteChanges: ChangeDetector = {
  start(app, signal) {
    let watches: AbortController | undefined;
    const watchAll = (): void => {
      watches?.abort();
      watches = new AbortController();
      const projects = app.use(Projects).list();
      for (const subject of new Set(projects.map(({ repository }) => repository)))
        watchFolder(notesFolder(subject), watches.signal, () => app.events.publish({ topic: "context", subject }));
    };
    const unsubscribe = app.events.subscribe([{ topic: "projects" }], watchAll);
    onAbort(signal, () => {
      unsubscribe();
      watches?.abort();
    });
    watchAll();
  },
};
