#!/usr/bin/env node
// Plays systemctl, journalctl and launchctl for one service. `npm run test:service` uses the real systemd.
const { execFileSync, spawn } = require("node:child_process");
const fs = require("node:fs");
const { basename, join } = require("node:path");

const stateFile = join(process.env.HOME, "manager.json");
const journal = join(process.env.HOME, "journal");
const state = fs.existsSync(stateFile) ? JSON.parse(fs.readFileSync(stateFile, "utf8")) : {};
const [verb, ...operands] = process.argv.slice(2).filter((word) => !word.startsWith("--"));

function isRunning() {
  try {
    return !/\) Z /.test(fs.readFileSync(`/proc/${state.pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

function start({ argv: [program, ...args], env, log }) {
  if (isRunning()) return;
  const output = fs.openSync(log, "a");
  const child = spawn(program, args, { cwd: "/", env, detached: true, stdio: ["ignore", output, output] });
  child.unref();
  state.pid = child.pid;
}

function stop() {
  if (isRunning()) process.kill(state.pid, "SIGTERM");
  while (isRunning()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
}

function readUnit(file) {
  const words = (key) =>
    (fs.readFileSync(file, "utf8").match(new RegExp(`^${key}=.*`, "gm")) ?? [])
      .flatMap((line) => line.match(/"(\\.|[^"])*"/g))
      .map((word) => JSON.parse(word).replaceAll("%%", "%").replace(/^:/, ""));
  const env = Object.fromEntries(words("Environment").map((pair) => pair.split(/=(.*)/, 2)));
  return { argv: words("ExecStart"), env, log: journal };
}

function readPlist(file) {
  const script = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
  const job = JSON.parse(execFileSync(process.env.PYTHON, ["-c", script, file]));
  return { argv: job.ProgramArguments, env: job.EnvironmentVariables, log: job.StandardErrorPath };
}

function refuse(message) {
  console.error(message);
  process.exit(1);
}

const programs = {
  systemctl: {
    show: () =>
      console.log(`ActiveState=${isRunning() ? "active" : "inactive"}\nUnitFileState=${state.file ? "enabled" : ""}`),
    enable: () => (state.file = operands[0]),
    disable: () => delete state.file,
    "daemon-reload": () => (state.job = state.file && readUnit(state.file)),
    "reset-failed": () => {},
    start: () => start(state.job),
    stop,
  },
  journalctl: { undefined: () => process.stdout.write(fs.readFileSync(journal)) },
  launchctl: {
    print() {
      if (operands[0].split("/").length === 2) return;
      if (!state.job) refuse("Could not find service");
      console.log(isRunning() ? `\tstate = running\n\tpid = ${state.pid}` : "\tstate = not running");
    },
    "print-disabled": () => console.log("disabled services = {\n}"),
    enable: () => {},
    bootstrap() {
      if (state.job) refuse("Bootstrap failed: 5: Input/output error");
      state.job = readPlist(operands[1]);
      start(state.job);
    },
    kickstart: () => start(state.job),
    bootout() {
      if (!state.job) refuse("Boot-out failed: 3: No such process");
      stop();
      delete state.job;
    },
  },
};

programs[basename(process.argv[1])][verb]();
fs.writeFileSync(stateFile, JSON.stringify(state));
