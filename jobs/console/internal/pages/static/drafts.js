// Keeps what was typed into a form, for this tab, until it is saved or discarded.
// A draft holds only values, so it comes back into a page with today's choices. The
// values include the form's base, so a save still notices what others have changed.
"use strict";

const draftName = (form) => `draft ${location.pathname + location.search} ${form.getAttribute("id") ?? form.getAttribute("action")}`;
const takesDrafts = (form) => Boolean(site.user) && form?.matches("form[method=post]:not(#act, #selection)");

function keepDraft(form) {
  if (!takesDrafts(form)) return;
  form.setAttribute("data-typed", ""); // which a refresh leaves alone: see morph.js
  const values = typedValues(form);
  if (values) tabMemory.set(draftName(form), values);
}

function dropDraft(form) {
  form.removeAttribute("data-typed");
  form.querySelector(".restored")?.remove();
  tabMemory.delete(draftName(form));
}

async function restoreDraft(form) {
  const kept = takesDrafts(form) && tabMemory.get(draftName(form));
  if (!kept) return;
  const draft = new URLSearchParams(kept);
  if (form.hasAttribute("data-editor")) await drawAgain(form, draft);
  else fillIn(form, draft);
  keepDraft(form);
  const secrets = form.querySelector("[type=password]") ? ", without any password or secret URL" : "";
  form.insertAdjacentHTML(
    "afterbegin",
    `<p class="notice restored" role="status">This is what you typed here and did not save${secrets}. <button type="button" class="link" data-discard="reload">Discard it</button></p>`,
  );
  if (form.querySelector("[data-preview]")) showPreview(form);
}

function fillIn(form, draft) {
  for (const control of form.elements) {
    if (control.type === "checkbox") control.checked = draft.has(control.name);
    else if (draft.has(control.name)) control.value = draft.get(control.name);
  }
}

// drawAgain has the center draw an editor with a draft in it, merged with what others
// have saved since: see orDraft in edit.go. So the form shows what a save would store.
async function drawAgain(form, draft) {
  form.inert = true;
  let answer;
  while ((answer = await ask("draft", location.href, draft)).status === 0) {
    say("undone", `${answer.problem} What you typed here comes back when it does.`);
    await centerIsBack();
  }
  form.inert = false;
  if (answer.page) showPage(answer.page, form);
  else say("undone", answer.problem);
}

document.addEventListener("DOMContentLoaded", () => [...document.forms].forEach(restoreDraft));
document.addEventListener("input", ({ target }) => keepDraft(target.closest("form")));
document.addEventListener("done", ({ target }) => dropDraft(target));

// A form's Cancel, or any other link among its buttons, discards its draft. Signing out discards all.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-discard], form .actions > a.button");
  if (button?.dataset.discard === "all") {
    tabMemory.clear();
  } else if (button) {
    dropDraft(button.closest("form"));
    if (button.dataset.discard === "reload") location.reload();
    else button.closest("form").reset();
  }
});
