// Loads the script of the forms that sign in and out when one is sent, which happens in one mode only.

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && "auth" in form.dataset)) return;
  event.preventDefault();
  const url = `${location.origin}/assets/accounts/sign-in.js`;
  await /** @type {typeof import("../accounts/sign-in.js")} */ (await import(url)).send(form);
});

document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLInputElement && "selectAll" in target.dataset) target.select();
});

// A toast may hold an invitation, which whoever comes next must not find.
document.addEventListener("wts:rendered", () => {
  if (document.getElementById("auth-sign-in")) document.getElementById("toasts")?.replaceChildren();
});
