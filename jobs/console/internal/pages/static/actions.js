// Sends every form without leaving the page, so that a refusal, an outage or an
// ended session costs nothing that was typed, and a reload repeats nothing.
"use strict";

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!site.user || !form.matches("[method=post]")) return;
  event.preventDefault();
  if (document.body.hasAttribute("aria-busy")) return;
  const question = submitter?.dataset.confirm;
  if (question && !confirm(question)) return;

  document.body.setAttribute("aria-busy", "true");
  latestRefresh++; // its answer would be from before the action
  let leaving = false;
  try {
    leaving = await act(form, submitter);
  } finally {
    if (!leaving) document.body.removeAttribute("aria-busy");
  }
});

document.addEventListener("click", ({ target }) => target.matches("#undone") && say("undone", ""));
document.addEventListener("keydown", ({ key }) => key === "Escape" && say("undone", ""));

// The second click of a double click may land on what the first has put in its place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form) event.preventDefault();
});

// act reports whether the browser is on its way to another page.
async function act(form, submitter) {
  const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const body = encodeForm(form, submitter);
  body.set("_once", document.getElementById("act").elements._once.value); // a draft has an old one

  say("undone", "");
  let answer = await ask("action", address, body);
  if (answer.status === 401 && site.login && !submitter?.matches("[data-discard=all]") && (await signInAgain())) {
    answer = await ask("action", address, body);
  }
  if (answer.next) {
    dropDraft(form);
    if (form.matches(":popover-open")) form.hidePopover();
    return goTo(answer.next, form);
  }
  if (answer.page) {
    showPage(answer.page, form, { keepSecrets: true });
    keepDraft(form);
    focusProblem();
  } else if (answer.status === 401 && submitter?.matches("[data-discard=all]")) {
    return goTo(site.login, form); // signed out already
  } else {
    say("undone", explain(answer));
  }
  return false;
}

function explain({ status, problem }) {
  if (status === 0) return `${problem} What you typed is still here. Try again: it will not be done twice.`;
  if (status === 401) return "Your session has ended, so this was not done. What you typed is still here: sign in and try again.";
  return problem;
}

// goTo stays on the page if that is where the action leads, which keeps its scroll and focus.
async function goTo(address, form) {
  const { page } = address === location.pathname + location.search ? await ask("action", address) : {};
  if (page) showPage(page, form, { keepSecrets: false });
  else location.assign(address);
  return !page;
}

// showPage gives the form that was sent the server's values. Other forms keep what they have.
function showPage(page, form, { keepSecrets }) {
  Object.assign(site, page.documentElement.dataset);
  form.removeAttribute("data-typed");
  update(document.body, page.body);
  setStale("");
  for (const control of form.elements) {
    if (isSecret(control) && keepSecrets) continue;
    if (control.matches("select")) control.selectedIndex = Math.max(0, [...control.options].findIndex((option) => option.defaultSelected));
    else if (control.matches("[type=checkbox], [type=radio]")) control.checked = control.defaultChecked;
    else if (control.matches("input, textarea")) control.value = control.defaultValue;
  }
}

// A refused form insists on the password that it was sent with, until the user changes that.
document.addEventListener("input", ({ target }) => {
  if (target.matches("form[method=post] [type=password]")) target.required = false;
});

function focusProblem() {
  const wrong = document.querySelectorAll("[aria-invalid=true], [data-invalid]");
  wrong.forEach((field) => field.closest("details")?.setAttribute("open", ""));
  if (wrong.length > 0) wrong[0].focus();
  else document.querySelector("main .notice[role=alert]:not([hidden])")?.scrollIntoView({ block: "center" });
}

// signInAgain asks for the password over the page, and reports whether it was right.
function signInAgain() {
  const dialog = document.getElementById("sign-in-again").content.firstElementChild.cloneNode(true);
  document.body.append(dialog);
  dialog.showModal();
  dialog.addEventListener("submit", async (event) => {
    if (event.submitter.value === "cancel") return;
    event.preventDefault();
    const { problem } = await ask("action", site.login, encodeForm(event.target));
    if (problem) dialog.querySelector(".problem").textContent = problem;
    else dialog.close("signed in");
  });
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "signed in");
    });
  });
}
