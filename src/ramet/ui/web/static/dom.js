// Building the page. Strings only ever become text nodes, so nothing that a seat wrote can become markup.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.id", {href}, "text")`: the attributes are optional, and those named `on…` are listeners. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const FOCUSABLE = "a[href], button, input, select, textarea, summary";
const drawnFrom = new WeakMap();

/** Redraw a part only when its inputs have changed, and keep the keyboard's place in it. */
function fill(element, inputs, draw) {
  const signature = JSON.stringify(inputs);
  if (drawnFrom.get(element) === signature) return;
  drawnFrom.set(element, signature);
  const controls = () => [...element.querySelectorAll(FOCUSABLE)];
  const focused = document.activeElement;
  const place = controls().indexOf(focused);
  element.replaceChildren(...present([draw()]));
  if (place < 0) return;
  const same = (other) => other.textContent === focused.textContent && other.tagName === focused.tagName;
  const [there, twin] = [controls()[place], controls().find(same)];
  (there && same(there) ? there : (twin ?? there))?.focus({ preventScroll: true });
}

const slot = () => h("div.slot");

let toastTimer;
function toast(message, failed = false) {
  const element = byId("toast");
  // A modal dialog silences whatever is outside it.
  (document.querySelector("dialog[open]") ?? document.body).append(element);
  element.className = failed ? "bad" : "";
  element.textContent = message;
  element.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.hidePopover(), failed ? 12000 : 5000);
}
