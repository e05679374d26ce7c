// Everything on the page is a cloned template, filled through textContent.

/** A template's element. `parts` holds its descendants by their empty `data-*` attributes. */
export function clone(id) {
  const element = document.getElementById(id).content.firstElementChild.cloneNode(true);
  element.parts = {};
  for (const part of element.querySelectorAll("*")) {
    for (const [name, value] of Object.entries(part.dataset)) if (!value) element.parts[name] = part;
  }
  return element;
}

/** Writes only what differs, which keeps a selection and spares the layout. */
export function setText(element, text) {
  text = String(text ?? "");
  if (element.textContent !== text) element.textContent = text;
}

/** Null, undefined and false remove the attribute. */
export function setAttribute(element, name, value) {
  if (value == null || value === false) element.removeAttribute(name);
  else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
}

/** Sets the text of several parts. */
export function fill(element, texts) {
  for (const [name, text] of Object.entries(texts)) setText(element.parts[name], text);
}

/**
 * Makes the parent's children mirror the items. An item keeps its element for as long as it
 * keeps its key, and so its focus and selection. `template` is an id, or a function of the item.
 */
export function reconcile(parent, items, template, keyOf, update) {
  const before = parent.keyed ?? new Map();
  const after = (parent.keyed = new Map());
  for (const item of items) {
    const key = keyOf(item);
    const element = before.get(key) ?? clone(template.call ? template(item) : template);
    after.set(key, element);
    update(element, item);
  }
  for (const [key, element] of before) if (!after.has(key)) element.remove();
  let next = parent.firstElementChild;
  for (const element of after.values()) {
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
}

/** Returns a function that runs `draw` once, soon, however often it is called until then. */
export function batched(draw) {
  let due = false;
  const run = () => {
    due = false;
    draw();
  };
  return () => {
    if (!due) (document.hidden ? setTimeout : requestAnimationFrame)(run);
    due = true;
  };
}

/** Shows a command with a button that copies it. */
export function showCommand(parent, text) {
  reconcile(parent, [text], "command", () => 0, (element) => {
    const { text: code, copy } = element.parts;
    setText(code, text);
    copy.onclick = () => {
      // Unlike the Clipboard API, this also works on a plain-http address.
      getSelection().selectAllChildren(code);
      setText(copy, document.execCommand("copy") ? "Copied" : "Selected");
      setTimeout(setText, 1500, copy, "Copy");
    };
  });
}

let toastTimer;

export function toast(message) {
  const element = document.getElementById("toast");
  // Anything outside an open dialog is behind its backdrop.
  (document.querySelector("dialog[open]") ?? document.body).append(element);
  element.hidden = false;
  setText(element, message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), 6000);
}

export const isTyping = (event) =>
  event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select, dialog");
