// A small Debian with systemd and a lingering user, built once and kept in .cache.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { digest } from "../../src/system/secrets.ts";
import { installWithApt } from "../support/prepare.ts";
import { ROOT } from "../support/programs.ts";

const HOST_PACKAGES = { "qemu-system-x86_64": "qemu-system-x86", debootstrap: "debootstrap", mke2fs: "e2fsprogs" };
const GUEST_PACKAGES = "systemd,systemd-sysv,dbus,dbus-user-session,libpam-systemd,linux-image-cloud-amd64,git,curl";

/** The second disk holds what a run brings with it, so that this image does not depend on the tests. */
const GUEST_FILES = {
  "etc/fstab": "/dev/vda / ext4 defaults 0 0\n/dev/vdb /mnt ext4 ro 0 0\n",
  "etc/hostname": "guest\n",
  "etc/hosts": "127.0.0.1 localhost guest\n",
  "var/lib/systemd/linger/user": "",
  "etc/systemd/system/driver.service": `[Unit]
After=user@1000.service
Wants=user@1000.service
[Service]
ExecStart=/bin/bash /mnt/driver.sh
[Install]
WantedBy=multi-user.target
`,
};

const folder = join(ROOT, ".cache", `debian-${digest([GUEST_PACKAGES, GUEST_FILES]).slice(0, 8)}`);
export const IMAGE = { disk: join(folder, "disk"), kernel: join(folder, "vmlinuz"), initrd: join(folder, "initrd") };

const run = (program, ...args) => execFileSync(program, args, { stdio: ["ignore", "ignore", "inherit"] });

export function makeDisk(from, file, size) {
  run("mke2fs", "-q", "-t", "ext4", "-d", from, file, size);
}

export function prepareImage() {
  installWithApt(Object.entries(HOST_PACKAGES).flatMap(([program, name]) => (Bun.which(program) ? [] : name)));
  if (existsSync(IMAGE.disk)) return;
  if (process.getuid() !== 0) throw new Error("debootstrap needs root. Run this once as root to build the image.");
  console.error("Building a Debian image, which takes a few minutes…");
  const root = mkdtempSync(join(tmpdir(), "wts-debian-"));
  run("chmod", "755", root);
  run("debootstrap", "--variant=minbase", `--include=${GUEST_PACKAGES}`, "bookworm", root);
  run("chroot", root, "useradd", "--uid=1000", "--create-home", "--shell=/bin/bash", "user");
  mkdirSync(join(root, "var/lib/systemd/linger"), { recursive: true });
  for (const [name, content] of Object.entries(GUEST_FILES)) writeFileSync(join(root, name), content);
  run("chroot", root, "systemctl", "enable", "driver.service");

  mkdirSync(folder, { recursive: true });
  copyFileSync(join(root, "vmlinuz"), IMAGE.kernel);
  copyFileSync(join(root, "initrd.img"), IMAGE.initrd);
  rmSync(`${IMAGE.disk}.draft`, { force: true });
  makeDisk(root, `${IMAGE.disk}.draft`, "2G");
  renameSync(`${IMAGE.disk}.draft`, IMAGE.disk);
  run("rm", "-rf", "--one-file-system", root);
}

if (import.meta.main) prepareImage();
