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
  latestRefresh++; // drops a refresh that is under way, as it would show the state before the action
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

// act sends a form and shows the answer. It reports whether the browser is on its way to another page.
async function act(form, submitter) {
  const signsOut = submitter?.matches("[data-discard=all]");
  say("undone", "");
  let answer = await send(form, submitter);
  if (answer.status === 401 && site.login && !signsOut && (await signInAgain())) answer = await send(form, submitter);

  if (answer.next) {
    form.dispatchEvent(new Event("done", { bubbles: true }));
    if (form.matches(":popover-open")) form.hidePopover();
    return goTo(answer.next, form);
  }
  if (answer.page) {
    showPage(answer.page, form);
    keepDraft(form);
    focusProblem();
  } else if (answer.status === 401 && signsOut) {
    return goTo(site.login, form); // signed out already
  } else if (answer.status === 401) {
    say("undone", "Your session has ended, so this was not done. What you typed is still here: sign in and try again.");
  } else if (answer.status === 0) {
    sayUnanswered(answer.problem);
  } else {
    say("undone", answer.problem);
  }
  return false;
}

// send gives an action the page's _once value, by which the center knows a repeat: see action.go.
// Until the action is answered, the tab keeps that value under what the action asks for. So the
// same request after a reload is still a repeat, and a changed form is a new action.
async function send(form, submitter) {
  const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const unanswered = `unanswered ${address} ${typedValues(form, submitter)}`;
  const body = encodeForm(form, submitter);
  body.set("_once", tabMemory.get(unanswered) ?? document.getElementById("act").elements._once.value);
  tabMemory.set(unanswered, body.get("_once"));
  const answer = await ask("action", address, body);
  if (answer.status !== 0 && answer.status !== 401) tabMemory.delete(unanswered);
  return answer;
}

async function sayUnanswered(problem) {
  const advice = "What you typed is still here. Try again: it will not be done twice.";
  say("undone", `${problem} ${advice}`);
  await centerIsBack();
  if (document.getElementById("undone").textContent === `${problem} ${advice}`) {
    say("undone", `The center is back, but your last action got no answer. ${advice}`);
  }
}

// goTo stays on the page if that is where the action leads, which keeps its scroll and focus.
async function goTo(address, form) {
  const { page } = address === location.pathname + location.search ? await ask("action", address) : {};
  if (page) showPage(page, form);
  else location.assign(address);
  return !page;
}

// showPage gives the form that was sent the server's values. Other forms keep what they have.
// The server never sends a password back, but marks with data-sent one that the form still needs.
function showPage(page, form) {
  Object.assign(site, page.documentElement.dataset);
  form.removeAttribute("data-typed");
  update(document.body, page.body);
  setStale("");
  for (const control of form.elements) {
    if (control.matches("[data-sent], [type=file]")) continue;
    if (control.matches("select")) control.selectedIndex = Math.max(0, [...control.options].findIndex((option) => option.defaultSelected));
    else if (control.matches("[type=checkbox], [type=radio]")) control.checked = control.defaultChecked;
    else if (control.matches("input, textarea")) control.value = control.defaultValue;
  }
  document.dispatchEvent(new Event("morphed")); // again, now that the inputs have their values
}

// focusProblem takes the user to the first thing that is wrong. For a clash that is the
// box around the choices, where a key that is still held down can neither choose nor save.
function focusProblem() {
  const wrong = document.querySelectorAll("[aria-invalid=true], [data-invalid]");
  wrong.forEach((field) => field.closest("details")?.setAttribute("open", ""));
  for (const mark of document.querySelectorAll(".clash mark")) mark.parentElement.scrollTop = mark.offsetTop - 48;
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
