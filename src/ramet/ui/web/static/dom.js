// Building the page. Strings only ever become text nodes, so nothing that a seat wrote can become markup.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.id", {href}, "text")`: the attributes are optional, and those named `on…` are handlers. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = (event) => void value(event); // a returned false would cancel the event
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const drawnFrom = new WeakMap();

/** Patch a part, unless its inputs are the same as last time. */
function fill(element, inputs, draw) {
  const signature = JSON.stringify(inputs);
  if (drawnFrom.get(element) === signature) return;
  drawnFrom.set(element, signature);
  patch(element, draw());
}

const slot = () => h("div.slot");

let toastTimer;
function toast(message, failed = false) {
  const element = byId("toast");
  // A modal dialog silences whatever is outside it.
  (document.querySelector("dialog[open]") ?? document.body).append(element);
  element.className = failed ? "bad" : "";
  element.replaceChildren(...prose(message));
  element.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.hidePopover(), failed ? 12000 : 5000);
}
