// What htmx and the server cannot do alone. Every page works without it,
// except for the charts and the parts that update themselves.
"use strict";

// The server writes times in the zone that this cookie names.
{
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const path = document.documentElement.dataset.base || "/";
  document.cookie = `punctual_zone=${zone}; path=${path}; max-age=31536000; samesite=lax`;
}

// A refresh waits while someone is aiming at a part of the page, or has selected its text.
let pointerMoved = 0;
document.addEventListener("pointermove", () => (pointerMoved = Date.now()));

function inUse(region) {
  const selection = getSelection();
  return (
    (Date.now() - pointerMoved < 1500 && region.matches(":hover")) ||
    region.querySelector(".u-over:hover, :active") !== null ||
    (!selection.isCollapsed && region.contains(selection.anchorNode))
  );
}

document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.target.matches("[data-live]") && (document.hidden || inUse(event.target))) {
    event.preventDefault();
  }
});

// A refresh keeps the keyboard's place, and the log's. A log that was at its
// last line follows the new ones.
document.addEventListener("htmx:beforeSwap", () => {
  const focused = document.activeElement;
  const target = (element) => element.getAttribute("href") ?? element.getAttribute("formaction") ?? element.id;
  const alike = () => [...document.querySelectorAll("#live :is(a, button)")].filter((e) => target(e) === target(focused));
  const place = alike().indexOf(focused);
  const log = document.getElementById("log");
  const top = log && (log.scrollHeight - log.scrollTop - log.clientHeight < 24 ? Infinity : log.scrollTop);

  queueMicrotask(() => {
    if (!focused.isConnected) alike()[place]?.focus({ preventScroll: true });
    if (log) log.scrollTop = Math.min(top, log.scrollHeight);
  });
});

// Stale figures must not pass for fresh ones.
const offline = document.getElementById("offline");
document.addEventListener("htmx:afterOnLoad", ({ detail }) => (offline.hidden = detail.successful !== false));
for (const failure of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, () => (offline.hidden = false));
}

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.getElementById("other")?.addEventListener("toggle", ({ target, newState }) => {
  if (newState === "open") target.elements.params.focus();
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

document.getElementById("zones")?.append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option("", zone)));

document.querySelector("[aria-invalid=true], .gate #name")?.focus();
