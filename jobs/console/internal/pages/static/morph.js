// Brings a part of the page up to date by touching only what differs, so that
// focus, selected text, ticked boxes and scrolled boxes stay as they are.
"use strict";

function update(element, fresh) {
  fresh.querySelectorAll("noscript").forEach((unused) => unused.remove());
  morph(element, fresh);
  document.dispatchEvent(new Event("morphed"));
}

// A form that has been typed in is left alone, and so is what a script has put
// in an element with data-keep.
function morph(element, fresh) {
  if (element.hasAttribute("data-typed")) return;
  copyAttributes(element, fresh);
  if (!element.hasAttribute("data-keep")) morphChildren(element, fresh);
}

// ownAttributes are the user's or a script's to set, and not the server's.
const ownAttributes = { open: "details", hidden: "#stale" };

function copyAttributes(element, fresh) {
  const isOwn = (name) => name in ownAttributes && element.matches(ownAttributes[name]);
  for (const name of element.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isOwn(name)) element.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (element.getAttribute(name) !== value && !isOwn(name)) element.setAttribute(name, value);
  }
}

// A form's inputs hide its own properties of the same names, such as children and remove.
const elementsIn = (parent) => [...parent.childNodes].filter((node) => node instanceof Element);

// pairChildren finds the present element for each fresh one, by its id or else by
// its tag and class, and removes those that are left over.
function pairChildren(parent, fresh) {
  const key = (element) => `${element.tagName} ${element.getAttribute("id") ?? element.getAttribute("class")}`;
  const spare = Map.groupBy(elementsIn(parent), key);
  const pairs = new Map(elementsIn(fresh).map((child) => [child, spare.get(key(child))?.shift()]));
  spare.forEach((unpaired) => unpaired.forEach((element) => parent.removeChild(element)));
  return pairs;
}

function morphChildren(parent, fresh) {
  const pairs = pairChildren(parent, fresh);
  let next = parent.firstChild;
  const take = () => {
    const taken = next;
    next = next.nextSibling;
    return taken;
  };

  for (const child of [...fresh.childNodes]) {
    const present = pairs.get(child);
    if (child instanceof Text && next instanceof Text) {
      const text = take();
      if (text.data !== child.data) text.data = child.data;
    } else if (!present) {
      parent.insertBefore(child, next);
    } else {
      while (next instanceof Text) take().remove();
      if (present === next) take();
      else parent.insertBefore(present, next);
      morph(present, child);
    }
  }
  while (next) parent.removeChild(take());
}
