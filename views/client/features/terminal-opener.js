// The terminal's code is large, so it is fetched at the first click.
document.addEventListener("click", async ({ target }) => {
  const wish = target instanceof Element && target.closest("[data-open-terminal]")?.getAttribute("data-open-terminal");
  if (!wish) return;
  const url = `${location.origin}/assets/terminal/terminal.js`;
  await /** @type {typeof import("../terminal/terminal.js")} */ (await import(url)).openTerminal(JSON.parse(wish));
});
