import type { AppError } from "../../../core/errors.ts";
import { shellWord } from "../../../system/text.ts";
import type { RequestHead } from "../gateway/head.ts";
import type { Notice } from "../gateway/notice.ts";
import { mayStartServer, wantsPolishPage } from "../gateway/visitor.ts";
import type { Server } from "../process/server.ts";

type Words = Pick<AppError, "message" | "hint">;

/** Says why a server that is not running cannot answer. */
export class Absences {
  /** The controller sets it, since the translations are the dashboard's. */
  toPolish?: (failure: AppError) => Promise<Words>;

  async explain(server: Server, head: RequestHead, stable: boolean): Promise<Notice> {
    const { failure, state } = server;
    if (state === "starting") return { state, subject: server };
    const notice: Notice = { state: state === "failed" ? state : "stopped", subject: server };
    // Logs are not for a page that reached this port under another site's name.
    if (!mayStartServer(head)) return notice;
    if (!failure)
      return { ...notice, detail: `wts server ${stable ? "start" : "preview"} ${shellWord(server.branch)}` };
    const { message, hint } = (wantsPolishPage(head) && (await this.toPolish?.(failure))) || failure;
    const log = failure.details?.log;
    return { ...notice, detail: [message, hint, "", ...(Array.isArray(log) ? log : [])].join("\n") };
  }
}
