export { controllerPortInUse, isControllerPort } from "./controller-ports.ts";
export { Devices } from "./devices.ts";
export * from "./operations.ts";
export { Pairing } from "./pairing.ts";
export { type SignInKind, signIns } from "./sign-ins.ts";
