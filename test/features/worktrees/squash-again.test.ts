import { expect, test } from "bun:test";
import { sharedSandbox } from "./support.ts";

const { box, repository } = sharedSandbox();

/** A later commit on main makes the unmerge a revert. */
async function mergeAndRevert(main, later, ...how) {
  await box.json(main, "wt", "merge", "task", ...how);
  box.commit(main, { [later]: "" });
  await box.json(main, "wt", "unmerge", "task");
}

test.each([[[]], [["--squash"]]])("a squash after two unmerges has the work's message and author: %j", async (how) => {
  const main = repository();
  const task = box.worktree(main, "task", { "task.txt": "" });
  box.git(
    task,
    "commit",
    "-q",
    "--amend",
    "-m",
    "Add the search\n\nPeople asked.",
    "--author",
    "Ada <ada@example.com>",
  );
  await mergeAndRevert(main, "one.txt", ...how);
  await mergeAndRevert(main, "two.txt");
  await box.json(main, "wt", "merge", "task", "--squash");
  expect(box.git(main, "log", "-1", "--format=%an: %B")).toBe("Ada: Add the search\n\nPeople asked.");
});

test("a squash after an unmerge lists the earlier commits with the later ones", async () => {
  const main = repository();
  const task = box.worktree(main, "task", { "task.txt": "" });
  await mergeAndRevert(main, "one.txt");
  box.commit(task, { "task.txt": "mended" }, "Mend it");
  await box.json(main, "wt", "merge", "task", "--squash");
  expect(box.git(main, "log", "-1", "--format=%B")).toBe("Squash branch 'task'\n\n* Work on task\n* Mend it");
});
