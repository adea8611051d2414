// Keeps what was typed into a form, for this tab, until it is saved or discarded.
// A draft is the whole form, so the typed text comes back with the base that it was
// typed against, and a save still notices what others have changed: see edit.go.
"use strict";

const draftPrefix = "punctual draft ";
const draftKey = (form) =>
  draftPrefix + [site.user, location.pathname + location.search, form.getAttribute("id") ?? form.getAttribute("action")].join(" ");
const takesDrafts = (form) => Boolean(site.user) && form?.matches("form[method=post]:not(#act, #selection)");
const isSecret = (control) => ["password", "file"].includes(control.type);

function keepDraft(form) {
  if (!takesDrafts(form)) return;
  form.setAttribute("data-typed", "");
  const controls = (within) => [...within.querySelectorAll("input, textarea, option")];
  const copy = form.cloneNode(true);
  const typed = controls(form);
  if (typed.every((control) => isSecret(control) || control.type === "hidden" || control.hidden)) return;
  controls(copy).forEach((control, i) => {
    if (control.matches("option")) control.defaultSelected = typed[i].selected;
    else if (control.matches("textarea")) control.defaultValue = `\n${typed[i].value}`; // HTML drops a first line break
    else if (control.matches("[type=checkbox], [type=radio]")) control.defaultChecked = typed[i].checked;
    else if (!isSecret(control)) control.defaultValue = typed[i].value;
  });
  copy.querySelector(".restored")?.remove();
  try {
    sessionStorage.setItem(draftKey(form), copy.outerHTML);
  } catch {
    // The storage is full or turned off. The form itself still has the text.
  }
}

function dropDraft(form) {
  form.removeAttribute("data-typed");
  form.querySelector(".restored")?.remove();
  sessionStorage.removeItem(draftKey(form));
}

function restoreDraft(form) {
  const draft = takesDrafts(form) && sessionStorage.getItem(draftKey(form));
  if (!draft) return;
  const restored = document.createRange().createContextualFragment(draft).firstElementChild;
  restored.insertAdjacentHTML(
    "afterbegin",
    '<p class="notice restored" role="status">This is what you typed here and did not save. <button type="button" class="link" data-discard="reload">Discard it</button></p>',
  );
  form.replaceWith(restored);
  if (restored.querySelector("[data-preview]")) showPreview(restored);
}

[...document.forms].forEach(restoreDraft);

document.addEventListener("input", ({ target }) => keepDraft(target.closest("form")));

// A form's Cancel, or any other link among its buttons, discards its draft.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-discard], form .actions > a.button");
  if (button?.dataset.discard === "all") {
    Object.keys(sessionStorage).filter((key) => key.startsWith(draftPrefix)).forEach((key) => sessionStorage.removeItem(key));
  } else if (button) {
    dropDraft(button.closest("form"));
    if (button.dataset.discard === "reload") location.reload();
    else button.closest("form").reset();
  }
});
