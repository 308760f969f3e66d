// Compare: reloads both frames, or opens a preview in a window on its half of the screen.
document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (target.closest("[data-reload-frames]")) {
    for (const frame of document.querySelectorAll(".pane iframe")) frame.replaceWith(frame.cloneNode());
  }
  const width = Math.floor(screen.availWidth / 2);
  for (const side of target.closest("[data-windows]")?.getAttribute("data-windows")?.split(" ") ?? []) {
    const place = `left=${side === "left" ? 0 : width},top=0,width=${width},height=${screen.availHeight}`;
    window.open(document.getElementById(`${side}-pane`)?.dataset.url, "_blank", `popup,noopener,${place}`);
  }
});
