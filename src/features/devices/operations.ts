import { z } from "zod";
import type { Caller } from "../../core/callers/caller.ts";
import { forbidden } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import { defineOperation } from "../../core/operations/operation.ts";
import { isoTime } from "../../system/time.ts";
import { Devices } from "./devices.ts";
import { Pairing } from "./pairing.ts";
import type { Device } from "./tables.ts";

const nameField = line(100).trim().min(1);
const deviceField = line(100).describe("A device's id or name.");

const deviceView = z.object({
  id: z.string(),
  name: z.string(),
  address: z.string(),
  pairedAt: z.string(),
  lastSeenAt: z.string(),
  /** It is the one that asks. */
  current: z.boolean(),
});

export type DeviceView = z.output<typeof deviceView>;

function describeDevice({ id, name, address, pairedAt, lastSeenAt }: Device, { deviceId }: Caller): DeviceView {
  return { id, name, address, pairedAt: isoTime(pairedAt), lastSeenAt: isoTime(lastSeenAt), current: id === deviceId };
}

export const pairDevice = defineOperation({
  name: "pair_device",
  summary: "Exchange the pairing link's token for a device's own, which lasts until the device is removed.",
  input: z.strictObject({
    name: nameField,
    token: line(1024).optional().describe("The token that the device has. If that is still good, it stays."),
  }),
  output: deviceView.extend({ token: z.string() }),
  permission: "person",
  effect: "write",
  async handler({ name, token: held }, { app, caller, about }) {
    const address = caller.pairsAt;
    // A device must not outlive its removal by pairing another, nor a stranger the end of open mode.
    if (!address) throw forbidden("link_required", "Only the pairing link pairs a device.", "`wts url` prints it.");
    const devices = app.use(Devices);
    const known = held && devices.findByToken(held, address);
    const { device, token } = known ? { device: known, token: held } : await devices.add(name, address);
    app.use(Pairing).noteLinkOpened(device.id);
    about(`${device.name} (${device.id})`);
    return { ...describeDevice(device, caller), token };
  },
});

export const listDevices = defineOperation({
  name: "list_devices",
  summary: "List the paired browsers.",
  input: z.strictObject({}),
  output: z.object({ devices: z.array(deviceView) }),
  permission: "person",
  effect: "read",
  handler(_, { app, caller }) {
    const devices = app.use(Devices).list();
    return { devices: devices.map((device) => describeDevice(device, caller)) };
  },
});

export const renameDevice = defineOperation({
  name: "rename_device",
  summary: "Give a paired browser another name.",
  input: z.strictObject({ device: deviceField, name: nameField }),
  output: deviceView,
  permission: "person",
  effect: "write",
  async handler(input, { app, caller, about }) {
    const device = app.use(Devices).get(input.device);
    about(`${input.name} (${device.id})`);
    await app.use(Devices).rename(device, input.name);
    return describeDevice(device, caller);
  },
});

export const removeDevice = defineOperation({
  name: "remove_device",
  summary: "Unpair one browser, and end its open pages and terminals. A pairing link that it has opened is replaced.",
  input: z.strictObject({ device: deviceField }),
  output: deviceView.extend({ linkReplaced: z.boolean() }),
  permission: "person",
  effect: "destructive",
  async handler(input, { app, caller, about }) {
    const device = app.use(Devices).get(input.device);
    about(`${device.name} (${device.id})`);
    await app.use(Devices).remove(device);
    return { ...describeDevice(device, caller), linkReplaced: app.use(Pairing).withdrawLinkFrom(device.id) };
  },
});
