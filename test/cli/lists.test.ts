import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { signedIn, turnOnAccounts } from "../support/accounts.ts";
import { appFiles, freePort, Sandbox } from "../support/sandbox.ts";
import { inTerminal } from "../support/terminal.ts";

async function addProject(box, name) {
  const main = box.repository(name);
  box.worktree(main, `${name}-task`);
  return { main, ...(await box.json(main, "project", "add", ".", "--port", String(await freePort()))) };
}

test("outside a repository, wt list and server status show everything", async () => {
  await using box = new Sandbox();
  expect(await box.json(box.home, "wt", "list")).toEqual([]);
  expect((await box.wts(box.home, "server", "status")).stdout).toContain("There are no projects yet");
  const shop = await addProject(box, "shop");
  // With one project, programs get the object that they always got.
  expect((await box.json(box.home, "server", "status")).name).toBe("shop");
  const blog = await addProject(box, "blog");
  await box.json(box.repository("library"), "wt", "start", "library-task");

  const tasks = async (cwd, ...more) =>
    (await box.json(cwd, "wt", "list", ...more)).filter(({ isMain }) => !isMain).map(({ branch }) => branch);
  expect(await tasks(box.home)).toEqual(["blog-task", "library-task", "shop-task"]);
  expect(await tasks(box.home, { env: { CLAUDECODE: "1" } })).toEqual(["blog-task", "shop-task"]);
  expect(await tasks(box.home, "--project", "blog")).toEqual(["blog-task"]);
  expect(await tasks(shop.main)).toEqual(["shop-task"]);
  expect((await box.json(box.home, "wt", "list"))[0].repository).toBe(blog.repository);
  expect((await box.wts(box.home, "server", "status")).stdout).toMatch(/^shop .*^blog /ms);
  for (const flags of [[], ["--all"]])
    expect((await box.json(box.home, "server", "status", ...flags)).map(({ name }) => name)).toEqual(["shop", "blog"]);

  rmSync(blog.main, { recursive: true });
  const { code, stdout, stderr } = await box.wts(box.home, "wt", "list");
  expect(stdout).toMatch(/^library .*library-task.*^shop .*shop-task/ms);
  expect(stderr).toContain("wts project remove blog");
  expect(code).toBe(1);
});

test("a monorepo's status leads with its web application, and keeps the columns that fit a narrow terminal", async () => {
  await using box = new Sandbox();
  const project = async (name) => `[projects.${name}]\nport = ${await freePort()}\ncommand = ["node", "server.js"]\n`;
  const config = (await project("api")) + (await project("web"));
  const main = box.repository("shop", { ...appFiles(), ".worktree-switcher.toml": config });
  await box.json(main, "up");
  const { stdout } = await box.wts(box.home, "server", "status", { env: { COLUMNS: "45" } });
  expect(stdout).toMatch(/^web .*^api /ms);
  expect(stdout).toMatch(/WORKTREE +STATE .*RAM/);

  await box.json(main, "limits", "--servers", "1");
  box.worktree(main, "task");
  const { remedies } = await box.failure(main, "server", "preview", "task", "--project", "web");
  await box.json(main, ...remedies[0].command.split(" ").slice(1));
  expect((await box.json(main, "server", "preview", "task", "--project", "web")).state).toBe("running");
});

test("an account's list of everything has only the repositories in which it has a role", async () => {
  await using box = new Sandbox();
  await addProject(box, "shop");
  const gone = await addProject(box, "hidden-gone");
  await addProject(box, "hidden");
  await box.json(box.repository("hidden-library"), "wt", "start", "task");
  rmSync(gone.main, { recursive: true });
  await turnOnAccounts(box);
  const { token } = await signedIn(box, "Viewer", { shop: "viewer" });
  const { body } = await box.api("list_all_worktrees", {}, { token });
  expect(body.repositories.map(({ name }) => name)).toEqual(["shop"]);
  expect(JSON.stringify(body)).not.toContain("hidden");
});

test("a table that cannot be cut to fit becomes a block for each row, with its ids whole", async () => {
  await using box = new Sandbox();
  const { main, id } = await addProject(box, "a-shop-with-a-long-name");
  const wide = await inTerminal(box, main, ["project", "list"], { columns: 60 }).shows("exit 0");
  expect(wide).toMatch(new RegExp(`^ID +NAME +PORT +FOLDER\\n${id} .*\\nexit 0`));
  const narrow = await inTerminal(box, main, ["project", "list"], { columns: 34 }).shows("exit 0");
  expect(narrow).toMatch(new RegExp(`^ID +${id}\\nNAME +a-shop-with-a-long-name\\nPORT +\\d+\\n`));
});

test.each([[[]], [["--json"]]])(
  "`server status %p` skips the parser, and answers or fails as with it",
  async (flags) => {
    await using box = new Sandbox();
    const { main } = await box.project();
    await box.json(main, "project", "add", ".");
    const places = [main, box.repository("unregistered"), box.home];
    const answers = (...more) => Promise.all(places.map((cwd) => box.wts(cwd, "server", "status", ...flags, ...more)));
    const plain = await answers();
    expect(plain.map(({ code }) => code)).toEqual([0, 1, 0]);
    expect(plain).toEqual(await answers("--"));
  },
);
