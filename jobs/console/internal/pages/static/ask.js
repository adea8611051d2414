// The one way in which scripts talk to the server. Every page works without
// scripts, except for charts, logs and the parts that keep themselves current.
"use strict";

const site = document.documentElement.dataset;

// How long the server may take for each purpose, in milliseconds. An action may have to wait for another center.
const patience = { refresh: 8000, action: 30000, draft: 30000 };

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

// centerIsBack resolves once the center answers again.
async function centerIsBack() {
  do await sleep(2000);
  while ((await ask("refresh", location.href)).status === 0);
}

// tabMemory keeps text for this tab, over reloads. If the browser's storage is
// full or turned off, it forgets, and the page works on without it.
const tabMemory = {
  key: (name) => `punctual ${site.base} ${site.user} ${name}`,
  get: (name) => unlessItThrows(() => sessionStorage.getItem(tabMemory.key(name))),
  set: (name, text) => unlessItThrows(() => sessionStorage.setItem(tabMemory.key(name), text)),
  delete: (name) => unlessItThrows(() => sessionStorage.removeItem(tabMemory.key(name))),
  clear: () => unlessItThrows(() => Object.keys(sessionStorage).filter((key) => key.startsWith(tabMemory.key(""))).forEach((key) => sessionStorage.removeItem(key))),
};

function unlessItThrows(work) {
  try {
    return work();
  } catch {
    return null;
  }
}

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

// typedValues gives what a form says, as a query string that is safe to keep: it has no password and no file.
function typedValues(form, submitter) {
  const data = new FormData(form, submitter);
  for (const control of form.querySelectorAll("[type=password], [type=file], [name=_once]")) data.delete(control.name);
  return new URLSearchParams(data).toString();
}
