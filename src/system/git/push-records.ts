// Git records a push only for a branch that it is set to fetch, which in a bare or single-branch clone leaves out every
// task. So we add a refspec for each, and keep a note of it in the remote's settings.
import { readBranches, remoteBranch } from "./branches.ts";
import { listSettings } from "./config.ts";
import { findCommit } from "./revisions.ts";
import { git, tryGit } from "./run.ts";

const NOTE = "wts-records";

/** Says that we added a refspec, and for whom. */
export interface RecordNote {
  remote: string;
  branch: string;
  /** The branch's name on the remote. */
  name: string;
  /** Its commit at that time. What that holds may have been pushed before. */
  since: string;
}

/** A remote, or the address that `git push -u URL` has left in a branch's settings. */
export interface Remote {
  name: string;
  isNamed: boolean;
  /** All that it is fetched from or pushed to. Its name stands for the first. */
  addresses: string[];
  refspecs: string[];
  notes: RecordNote[];
  isMirror: boolean;
  /** By local branch, the remote's branch that it tracks. */
  upstreams: Map<string, string>;
}

function parseNote(remote: string, text: string): RecordNote[] {
  const [, branch, name, since] = text.match(/^([^ ]+) ([^ ]+) ([0-9a-f]{40,64})$/) ?? [];
  return branch && name && since ? [{ remote, branch, name, since }] : [];
}

export async function listRemotes(cwd: string): Promise<Remote[]> {
  const settings = await listSettings(cwd, "^(remote\\.|branch\\..*\\.(remote|merge)$)");
  const read = (name: string): string[] => settings.flatMap(({ key, value }) => (key === name ? value : []));
  const named = settings.flatMap(({ key }) => key.match(/^remote\.(.+)\.url$/)?.[1] ?? []);
  const tracking = settings.flatMap(({ key, value: remote }) => {
    const branch = key.match(/^branch\.(.+)\.remote$/)?.[1];
    if (!branch || remote === ".") return [];
    return { remote, branch, name: read(`branch.${branch}.merge`)[0]?.match(/^refs\/heads\/(.+)/)?.[1] ?? branch };
  });
  return [...new Set([...named, ...tracking.map(({ remote }) => remote)])].map((name) => {
    const [url, ...more] = [...read(`remote.${name}.url`), ...read(`remote.${name}.pushurl`)];
    return {
      name,
      isNamed: named.includes(name),
      addresses: [...new Set([name, ...more.filter((other) => other !== url)])],
      refspecs: read(`remote.${name}.fetch`),
      notes: read(`remote.${name}.${NOTE}`).flatMap((text) => parseNote(name, text)),
      isMirror: /^(true|yes|on|1)$/i.test(read(`remote.${name}.mirror`).at(-1) ?? ""),
      upstreams: new Map(tracking.flatMap((one) => (one.remote === name ? [[one.branch, one.name]] : []))),
    };
  });
}

/** A pattern, since an exact name fails every fetch while the remote lacks it. Few branches end alike. */
function ourRefspec(remote: string, name: string): string {
  return `+refs/heads/*${name}:refs/remotes/${remote}/*${name}`;
}

function matches(pattern: string, ref: string): boolean {
  const [start = "", end] = pattern.split("*");
  return end === undefined ? ref === start : ref.startsWith(start) && ref.slice(start.length).endsWith(end);
}

/** Those of the refspecs that store this branch somewhere. Git records a push by the first. */
function listStoring(refspecs: string[], name: string): string[] {
  return refspecs.filter((refspec) => matches(refspec.match(/^\+?(.+):./)?.[1] ?? "", `refs/heads/${name}`));
}

function isExcluded(refspecs: string[], name: string): boolean {
  return refspecs.some((one) => one.startsWith("^") && matches(one.slice(1), `refs/heads/${name}`));
}

function isRecordedBy(refspecs: string[], name: string): boolean {
  return Boolean(listStoring(refspecs, name)[0]?.includes(":refs/remotes/")) && !isExcluded(refspecs, name);
}

/** The names that a branch is pushed under, and that the user's own refspecs do not record. */
export function listUncoveredNames({ name: remote, refspecs, notes, upstreams }: Remote, branch: string): string[] {
  const own = refspecs.filter((refspec) => !notes.some(({ name }) => refspec === ourRefspec(remote, name)));
  return [...new Set([branch, upstreams.get(branch) ?? branch])].filter((name) => !isRecordedBy(own, name));
}

/** Our note, if Git still records what it stands for. */
export function findNote({ notes, refspecs }: Remote, branch: string, name: string): RecordNote | undefined {
  return isRecordedBy(refspecs, name) ? notes.find((one) => one.branch === branch && one.name === name) : undefined;
}

function add(cwd: string, key: string, value: string): Promise<unknown> {
  return git(cwd, ["config", "--replace-all", "--fixed-value", "--", key, value, value]);
}

function remove(cwd: string, key: string, value: string): Promise<unknown> {
  return tryGit(cwd, ["config", "--unset-all", "--fixed-value", "--", key, value]);
}

function noteSetting({ remote, branch, name, since }: RecordNote): [key: string, value: string] {
  return [`remote.${remote}.${NOTE}`, `${branch} ${name} ${since}`];
}

async function addRefspec(repository: string, { refspecs, notes }: Remote, note: RecordNote): Promise<void> {
  const key = `remote.${note.remote}.fetch`;
  for (const old of notes.filter(({ branch, name }) => branch === note.branch && name === note.name))
    await remove(repository, ...noteSetting(old));
  // The note first, or the refspec would pass for the user's.
  await add(repository, ...noteSetting(note));
  // With no refspec, `git fetch` and `git pull` take the remote's HEAD. They go on doing so if it is the first.
  if (refspecs.length === 0 && (await findCommit(repository, "HEAD"))) await add(repository, key, "HEAD");
  await add(repository, key, ourRefspec(note.remote, note.name));
  // One such as `+refs/heads/*:refs/heads/*` goes behind ours. Of two equal values, Git keeps the last.
  for (const earlier of listStoring(refspecs, note.name).filter((one) => !one.includes(":refs/remotes/"))) {
    await git(repository, ["config", "--add", "--", key, earlier]);
    await add(repository, key, earlier);
  }
}

/** A mirror would send our refs along. Whoever has left a branch out of every fetch means it. */
function mayAddRefspec({ isNamed, isMirror, refspecs }: Remote, name: string): boolean {
  return isNamed && !isMirror && !refspecs.some((one) => one.endsWith(":refs/*")) && !isExcluded(refspecs, name);
}

/**
 * Has Git record these branches' pushes from now on. `earlier` has the notes from before a branch was deleted. The
 * caller holds the lock of the repository's config.
 */
export async function startRecording(repository: string, branches: string[], earlier: RecordNote[]): Promise<void> {
  const missing = (await listRemotes(repository)).flatMap((remote) =>
    branches.flatMap((branch) =>
      listUncoveredNames(remote, branch)
        .filter((name) => mayAddRefspec(remote, name) && !findNote(remote, branch, name))
        .map((name) => ({ remote, branch, name })),
    ),
  );
  for (const { remote, branch, name } of missing) {
    const old = earlier.find((note) => note.remote === remote.name && note.branch === branch && note.name === name);
    const since = old?.since ?? (await findCommit(repository, `refs/heads/${branch}`));
    if (since) await addRefspec(repository, remote, { remote: remote.name, branch, name, since });
  }
}

/** The notes of a branch that still hold. */
export async function listNotes(repository: string, branch: string): Promise<RecordNote[]> {
  return (await listRemotes(repository)).flatMap((remote) =>
    listUncoveredNames(remote, branch).flatMap((name) => findNote(remote, branch, name) ?? []),
  );
}

/** Whether one of these remote branches would be left with no refspec, so that `git fetch --prune` could never delete it. */
function isLastToStore(refspec: string, refspecs: string[], names: string[]): boolean {
  const others = refspecs.filter((other) => other !== refspec);
  return names.some((name) => isRecordedBy(refspecs, name) && !isRecordedBy(others, name));
}

/** Takes away what we added for branches that are gone, whoever deleted them. The caller holds the same lock. */
export async function stopRecordingDeleted(repository: string): Promise<void> {
  const remotes = (await listRemotes(repository)).filter(({ notes }) => notes.length > 0);
  if (remotes.length === 0) return;
  const { tips } = await readBranches(repository);
  for (const { name: remote, notes, refspecs: before } of remotes) {
    const prefix = remoteBranch(remote, "").ref;
    const fetched = [...tips.keys()].flatMap((ref) => (ref.startsWith(prefix) ? ref.slice(prefix.length) : []));
    const living = notes.filter(({ branch }) => tips.has(`refs/heads/${branch}`));
    let refspecs = before;
    for (const note of notes.filter((one) => !living.includes(one))) {
      const refspec = ourRefspec(remote, note.name);
      if (!living.some(({ name }) => name === note.name)) {
        if (isLastToStore(refspec, refspecs, fetched)) continue;
        await remove(repository, `remote.${remote}.fetch`, refspec);
        refspecs = refspecs.filter((other) => other !== refspec);
      }
      await remove(repository, ...noteSetting(note));
    }
  }
}
