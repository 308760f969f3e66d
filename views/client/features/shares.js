// On another device, `localhost` is that device. So there a preview's link goes by a page that opens it from afar.
const isElsewhere = document.documentElement.hasAttribute("data-elsewhere");

/** @type {(event: Event) => void} */
function leadThroughDashboard({ target }) {
  const link = target instanceof Element ? target.closest("a[href]") : null;
  if (!(link instanceof HTMLAnchorElement) || link.hostname === location.hostname) return;
  if (!/(^|\.)localhost$/.test(link.hostname)) return;
  link.href = `${location.origin}/?${new URLSearchParams({ view: "preview", url: link.href })}`;
}

if (isElsewhere) {
  // Each comes before the browser reads the link: a long press and a middle click too.
  for (const name of ["pointerdown", "contextmenu", "click"])
    document.addEventListener(name, leadThroughDashboard, true);
}

let isLeaving = false;

document.addEventListener("wts:rendered", () => {
  const url = document.getElementById("opened-preview")?.getAttribute("href");
  if (!url || isLeaving) return;
  isLeaving = true;
  location.replace(url);
});
