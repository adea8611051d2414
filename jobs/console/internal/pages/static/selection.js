// Keeps the box that selects a whole page of jobs in step with the jobs' own boxes.
"use strict";

const jobBoxes = () => [...document.querySelectorAll("input[form=selection]")];

function countSelected() {
  const pageBox = document.getElementById("select-page");
  if (!pageBox) return;
  const selected = jobBoxes().filter((box) => box.checked).length;
  pageBox.checked = selected === jobBoxes().length;
  pageBox.indeterminate = selected > 0 && !pageBox.checked;
  document.getElementById("selected").textContent = selected > 0 ? `${selected} selected` : "Select all on this page";
  if (!pageBox.checked) selectNoOtherPage();
}

function selectNoOtherPage() {
  const beyond = document.querySelector("#beyond input");
  if (beyond) beyond.checked = false;
}

document.addEventListener("input", ({ target }) => {
  if (target.id === "select-page") jobBoxes().forEach((box) => (box.checked = target.checked));
  if (target.closest(".filters")) selectNoOtherPage(); // it would now mean other jobs
  countSelected();
});
document.addEventListener("morphed", () => queueMicrotask(countSelected));

// Enter on a box would press the form's first button, and pause the jobs.
document.addEventListener("keypress", (event) => {
  if (event.key === "Enter" && event.target.matches("input[form=selection], #selection input")) event.preventDefault();
});
