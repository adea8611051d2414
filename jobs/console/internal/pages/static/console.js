// Small comforts of every page.
"use strict";

// The server writes times in the zone that this cookie names.
{
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  document.cookie = `punctual_zone=${zone}; path=${site.base || "/"}; max-age=31536000; samesite=lax`;
}

document.addEventListener("toggle", ({ target, newState }) => {
  if (target.matches("form[popover]") && newState === "open") target.querySelector("textarea, input:not([type=hidden])")?.focus();
}, { capture: true });

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input:not([type=checkbox]), textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

document.getElementById("zones")?.append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option("", zone)));

// A flow that is wider than the screen starts at the step that the page is about.
for (const step of document.querySelectorAll(".flow [aria-current]")) {
  const [flow, box] = [step.closest(".flow"), step.getBoundingClientRect()];
  flow.scrollLeft = box.x + box.width / 2 - innerWidth / 2;
}

document.querySelector(".gate #name")?.focus();
focusProblem();
