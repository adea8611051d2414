// The selection on the list of jobs. It is either the names that were ticked, on
// any page, or all jobs that the filters select. Only the user changes it: it stays
// over refreshes and paging, and ends with its action or with other filters.
"use strict";

const jobBoxes = () => [...document.querySelectorAll("input[form=selection]")];

// currentFilters tells one list from another, whatever page of it is shown.
function currentFilters() {
  const filters = new URLSearchParams(location.search);
  filters.delete("after");
  filters.sort();
  return filters.toString();
}

const emptySelection = () => ({ filters: currentFilters(), all: false, names: [] });
let selection = JSON.parse(tabMemory.get("selection")) ?? emptySelection();

// showSelection makes the boxes, the count and the form agree with the selection.
function showSelection() {
  if (selection.filters !== currentFilters()) selection = emptySelection();
  const form = document.getElementById("selection");
  if (!form) return;
  const [pageBox, allBox] = [document.getElementById("select-page"), form.elements.all];
  if (selection.all && !allBox) selection = { ...emptySelection(), names: jobBoxes().map((box) => box.value) }; // they fit on one page now
  tabMemory.set("selection", JSON.stringify(selection));

  const elsewhere = new Set(selection.names);
  for (const box of jobBoxes()) {
    box.checked = elsewhere.delete(box.value) || selection.all;
    box.disabled = selection.all;
  }
  const hiddenInput = (value) => Object.assign(document.createElement("input"), { type: "hidden", name: "job", value });
  document.getElementById("elsewhere").replaceChildren(...[...elsewhere].map(hiddenInput));
  if (allBox) allBox.checked = selection.all;
  pageBox.checked = jobBoxes().every((box) => box.checked);
  pageBox.indeterminate = !pageBox.checked && jobBoxes().some((box) => box.checked);

  const count = selection.all ? Number(allBox.value) : selection.names.length;
  const written = count.toLocaleString("en");
  const offPage = !selection.all && elsewhere.size > 0 ? `, ${elsewhere.size} not on this page` : "";
  document.getElementById("selected").textContent = count > 0 ? `${written} selected${offPage}` : "Select all on this page";
  form.querySelector("[data-confirm]").dataset.confirm = `Delete ${written} ${count === 1 ? "job" : "jobs"}? This cannot be undone.`;
}

function tick(boxes, ticked) {
  const names = new Set(selection.all ? [] : selection.names);
  boxes.forEach((box) => (ticked ? names.add(box.value) : names.delete(box.value)));
  selection = { ...emptySelection(), names: [...names] };
}

function clearSelection() {
  selection = emptySelection();
  showSelection();
}

document.addEventListener("input", ({ target }) => {
  if (target.id === "select-page") tick(jobBoxes(), target.checked);
  else if (target.matches("input[form=selection]")) tick([target], target.checked);
  else if (target.matches("#selection [name=all]")) selection.all = target.checked;
  else if (target.closest(".filters")) selection = emptySelection();
  showSelection();
});
document.addEventListener("click", ({ target }) => target.id === "select-none" && clearSelection());
document.addEventListener("done", ({ target }) => target.id === "selection" && clearSelection());
document.addEventListener("morphed", showSelection);
showSelection();

// Enter on a box would press the form's first button, and pause the jobs.
document.addEventListener("keypress", (event) => {
  if (event.key === "Enter" && event.target.matches("input[form=selection], #selection input")) event.preventDefault();
});
