import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { BINARY, findProgram } from "../support/programs.ts";
import { IMAGE, makeDisk } from "./image.ts";

/** A throwaway virtual machine with no network. The binary, Node and whatever `fill` adds are in its /mnt. */
export class Machine {
  #folder = mkdtempSync(join(tmpdir(), "wts-machine-"));

  async boot(fill) {
    const files = mkdtempSync(join(this.#folder, "files-"));
    copyFileSync(BINARY, join(files, "wts"));
    copyFileSync(realpathSync(findProgram("node")), join(files, "node"));
    copyFileSync(join(import.meta.dirname, "driver.sh"), join(files, "driver.sh"));
    fill(files);
    makeDisk(files, join(this.#folder, "disk"), "400M");
    const options = "-accel tcg -cpu max -m 2048 -nic none -display none -monitor none -snapshot".split(" ");
    this.qemu = spawn(
      "qemu-system-x86_64",
      [
        ...options,
        ...["-kernel", IMAGE.kernel, "-initrd", IMAGE.initrd, "-append", "root=/dev/vda rw console=ttyS0"],
        ...[IMAGE.disk, join(this.#folder, "disk")].flatMap((disk) => ["-drive", `file=${disk},format=raw,if=virtio`]),
        ...["-serial", `file:${join(this.#folder, "console")}`, "-serial", "stdio"],
      ],
      { stdio: ["pipe", "pipe", "inherit"] },
    );
    this.lines = createInterface({ input: this.qemu.stdout })[Symbol.asyncIterator]();
    await this.#line();
  }

  async #line() {
    const { value } = await this.lines.next();
    if (value !== undefined) return value;
    throw new Error(`The machine ended:\n${readFileSync(join(this.#folder, "console"), "utf8").slice(-3000)}`);
  }

  /** Runs a script as the user, after their `~/.session`. */
  async attempt(script) {
    this.qemu.stdin.write(`${Buffer.from(script).toString("base64")}\n`);
    const [code, output = ""] = (await this.#line()).split(" ");
    return { code: Number(code), output: Buffer.from(output, "base64").toString().trim() };
  }

  async run(script) {
    const { code, output } = await this.attempt(`set -e; ${script}`);
    if (code !== 0) throw new Error(`${script}\nexited ${code}: ${output}`);
    return output;
  }

  async json(command) {
    return JSON.parse(await this.run(`${command} --json`));
  }

  async reboot() {
    await this.run("touch ~/reboot");
    await this.#line();
  }

  async close() {
    if (this.qemu?.kill("SIGKILL")) await once(this.qemu, "close");
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
