// Updating the page in place. A node that stays keeps its focus, selection, scroll position and typed text.
//
// New content is only a description: where a node of its kind is already shown, that one is changed to match.
// So a handler must reach elements through its event, and never through a variable.

const HANDLERS = ["onclick", "onsubmit", "onchange", "oninput", "onkeydown", "onload"];

/** Siblings of one kind are matched in order. A `data-key` tells apart those that come and go, such as rows. */
const kindOf = (node) => `${node.nodeName} ${node.classList?.[0]} ${node.dataset?.key}`;

function patch(parent, ...content) {
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    if (!spare.has(kindOf(node))) spare.set(kindOf(node), []);
    spare.get(kindOf(node)).push(node);
  }
  const wanted = present(content).map((child) => {
    const fresh = child instanceof Node ? child : new Text(child);
    const old = spare.get(kindOf(fresh))?.pop();
    return old ? patchNode(old, fresh) : fresh;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function patchNode(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue; // the user opens and closes <details>
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = fresh[name];
  patch(old, [...fresh.childNodes]);
  return old;
}
