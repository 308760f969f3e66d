import { Hono } from "hono";
import controllerOnly from "../../views/client/controller-only.js" with { type: "text" };
import worker from "../../views/client/origin-guard.js" with { type: "text" };
import { NoController } from "../../views/pages/no-controller.tsx";
import { chooseLocale } from "./visit.ts";

const SCRIPT = { "content-type": "text/javascript; charset=utf-8" };

/** The scripts that keep a browser's credential from a server which takes the port while the controller is stopped. */
export const originGuardRoutes: Hono = new Hono()
  .get("/assets/controller-only.js", (c) => c.body(controllerOnly, 200, SCRIPT))
  .get("/assets/origin-guard.js", async (c) => {
    const locale = chooseLocale({
      headers: new Headers({ "accept-language": encodeURIComponent(c.req.query("language") ?? "") }),
    });
    const page = String(await (<NoController locale={locale} watcher={controllerOnly} />));
    // From this folder a worker needs the header, so a file that a dev server merely serves here cannot replace it.
    const headers = { ...SCRIPT, "service-worker-allowed": "/" };
    return c.body(`self.refusalPage = ${JSON.stringify(page)};\n${worker}`, 200, headers);
  });
