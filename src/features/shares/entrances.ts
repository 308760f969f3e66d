import type { App } from "../../core/app.ts";
import { explainListenError, LOOPBACKS } from "../../system/ports.ts";
import { controllerPortInUse, isControllerPort } from "../devices/index.ts";
import { GatewayListener, PrivatePorts } from "../servers/index.ts";
import { Gate } from "./gate.ts";
import { parseOriginPort } from "./origins.ts";
import { readProxySettings } from "./places.ts";
import type { Share } from "./tables.ts";

/** Shares with the same key use the same listener. */
function entranceKey({ address, origin }: Share): string {
  return address === null ? "proxy" : `${address} ${parseOriginPort(origin)}`;
}

/** The ports that other devices come to. Each is open for as long as it has a share. */
export class Entrances {
  private readonly byKey = new Map<string, { listener: GatewayListener; shares: Map<string, Share> }>();

  constructor(private readonly app: App) {}

  /** Offers a share, or its new version. Calls must not overlap. */
  async add(share: Share): Promise<void> {
    const key = entranceKey(share);
    const known = this.byKey.get(key);
    const shares = known?.shares ?? new Map<string, Share>();
    if (!known) this.byKey.set(key, { listener: await this.listen(share, shares), shares });
    shares.set(share.id, share);
  }

  /** Also ends what the share has let in. */
  remove(share: Share): void {
    const key = entranceKey(share);
    const entrance = this.byKey.get(key);
    if (!entrance) return;
    const { listener, shares } = entrance;
    shares.delete(share.id);
    listener.cutOff((head) => this.app.use(Gate).findAdmitter(head) === share.id);
    if (shares.size > 0) return;
    listener.close();
    this.byKey.delete(key);
    this.app.use(PrivatePorts).free(listener.port);
  }

  private async listen({ address, origin }: Share, shares: Map<string, Share>): Promise<GatewayListener> {
    const { app } = this;
    const port = address === null ? readProxySettings(app).proxy_port : parseOriginPort(origin);
    if (isControllerPort(app, port, "network")) throw controllerPortInUse(port);
    try {
      const listener = await GatewayListener.open(port, [address ?? LOOPBACKS[0]], (head) =>
        app.use(Gate).route(head, [...shares.values()]),
      );
      app.use(PrivatePorts).keep(port);
      return listener;
    } catch (error) {
      const alternative = address === null ? "set `[shares] proxy_port` in config.toml" : "choose another --port";
      throw await explainListenError(error, port, alternative);
    }
  }
}
