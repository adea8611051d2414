// The one way in which scripts talk to the server. Every page works without
// scripts, except for charts, logs and the parts that keep themselves current.
"use strict";

const site = document.documentElement.dataset;

// How long the server may take, in milliseconds. It may wait for another center during an action.
const patience = { refresh: 8000, action: 30000 };

// ask never throws. Its answer has a status of 0 if the center did not answer, a
// page if it sent one, and a problem if it failed and sent none.
async function ask(purpose, address, body) {
  try {
    const response = await fetch(address, {
      method: body ? "POST" : "GET",
      body,
      headers: { "Punctual-Script": purpose },
      signal: AbortSignal.timeout(patience[purpose]),
    });
    const text = await response.text();
    const answer = { status: response.status, next: response.headers.get("Location"), text };
    if (!response.headers.has("Punctual-Console")) {
      return { status: 0, problem: `The center does not answer: something on the way to it says ${response.status}.` };
    }
    if (response.headers.get("Content-Type")?.startsWith("text/html")) {
      answer.page = new DOMParser().parseFromString(text, "text/html");
    } else if (!response.ok) {
      answer.problem = text;
    }
    return answer;
  } catch {
    return { status: 0, problem: "The center does not answer." };
  }
}

// say shows a message in one of the layout's toasts, or hides that if there is none.
function say(id, message) {
  const toast = document.getElementById(id);
  toast.hidden = !message;
  if (toast.textContent !== message) toast.textContent = message;
}

const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

// afterTyping returns a function that calls work once the typing pauses.
function afterTyping(work) {
  let timer;
  return (...args) => {
    clearTimeout(timer);
    timer = setTimeout(work, 200, ...args);
  };
}

// encodeForm gives the body that the browser would send for a form.
function encodeForm(form, submitter) {
  const data = new FormData(form, submitter);
  return form.enctype === "multipart/form-data" ? data : new URLSearchParams(data);
}
