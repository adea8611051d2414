// Keeps a page current. The element with data-live is fetched again every so many
// seconds, as that attribute says, while the tab is in view, and at once when a filter
// changes. A moving pointer delays a refresh by up to longestDelay. If a refresh fails,
// the element is dimmed, and the page says since when it is out of date and why.
"use strict";

const longestDelay = 3000;
let updated = new Date();
let pointerMoved = 0;
let latestRefresh = 0; // numbers the refreshes, so that a late answer to an earlier one is dropped

function setStale(problem) {
  document.documentElement.toggleAttribute("data-stale", Boolean(problem));
  if (!problem) updated = new Date();
  const since = updated.toLocaleTimeString("en-GB", { timeZone: site.zone, timeZoneName: "short" });
  say("stale", problem ? `${problem} What you see is from ${since}, and may be out of date.` : "");
}

async function refresh() {
  const turn = ++latestRefresh;
  const { status, page, problem } = await ask("refresh", location.href);
  if (turn !== latestRefresh || document.body.hasAttribute("aria-busy")) return;
  const fresh = page?.getElementById("live");
  if (status === 401 && site.login) {
    location.replace(`${site.login}?${new URLSearchParams({ next: location.pathname + location.search, ended: "page" })}`);
  } else if (status === 403 || status === 404) {
    location.reload(); // the whole page says what is wrong
  } else {
    if (fresh) update(document.getElementById("live"), fresh);
    setStale(problem);
    if (fresh) searchOn();
  }
}

// The audit trail is searched a stretch at a time. If one stretch had no match, this goes on with the next.
function searchOn() {
  const next = document.querySelector("#live a[data-continue]");
  if (!next) return;
  history.replaceState(null, "", next.href);
  refresh();
}

searchOn();

// A row must not move from under a pointer that is on its way to it.
async function pointerAtRest() {
  const giveUp = Date.now() + longestDelay;
  while (Date.now() - pointerMoved < 700 && Date.now() < giveUp) await sleep(100);
}

const livePart = () => document.querySelector("[data-live]");

(async function keepCurrent() {
  for (;;) {
    await sleep(1000 * (livePart()?.dataset.live ?? 1));
    await pointerAtRest();
    if (livePart() && !document.hidden) await refresh();
  }
})();

document.addEventListener("pointermove", () => (pointerMoved = Date.now()));
document.addEventListener("visibilitychange", () => !document.hidden && livePart() && refresh());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// The address always has the filters that are shown, so the next refresh that
// succeeds makes the list match them.
const applyFilters = afterTyping((form) => {
  const filled = [...new FormData(form)].filter(([, value]) => value !== "");
  history.replaceState(null, "", `${form.getAttribute("action")}?${new URLSearchParams(filled)}`);
  refresh();
});

for (const type of ["input", "submit"]) {
  document.addEventListener(type, (event) => {
    const form = event.target.closest("form.filters");
    if (!form) return;
    event.preventDefault();
    applyFilters(form);
  });
}

// An element with data-preview shows what that address answers to its form.
let latestPreview = 0;

const showPreview = afterTyping(async (form) => {
  const turn = ++latestPreview;
  const preview = form.querySelector("[data-preview]");
  const body = encodeForm(form);
  body.delete("_once"); // it is no action
  const { status, page, problem } = await ask("refresh", preview.dataset.preview, body);
  if (turn !== latestPreview) return;
  if (page) preview.replaceChildren(...page.body.childNodes);
  else preview.replaceChildren(Object.assign(document.createElement("p"), { className: "problem", textContent: `No preview. ${problem}` }));
  if (status === 0) centerIsBack().then(() => turn === latestPreview && showPreview(form));
});

document.addEventListener("input", ({ target }) => {
  const form = target.closest("form");
  if (form?.querySelector("[data-preview]")) showPreview(form);
});
