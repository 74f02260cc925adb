// Makes the page match a fresh copy of itself, changing as few nodes as it can.

import { FORM_KEY, fieldsOf, own } from "./dom.js";
import { isChoice } from "./reader.js";

/** Attributes that the person or these scripts set, and that the server has no say in. */
const READERS_ATTRIBUTES = ["open", "style", "aria-busy", "aria-invalid"];
/** Elements that these scripts put there. */
const READERS_ELEMENTS = ".form-error, [data-withdrawn]";

/**
 * Ways to tell which new node an old one has become, the surest first. Without them, a paragraph that is added above
 * would turn each element below it into its neighbour.
 * @type {((node: Node) => string | null)[]}
 */
const LIKENESSES = [
  (node) => `${landmark(node)} ${attribute(node, "class")} ${own(node).textContent}`,
  landmark,
  (node) => attribute(node, "class"),
  () => "",
];

/**
 * @param {Node} shown
 * @param {Node} fresh
 * @param {Set<Node>} held Nodes that must stay, and texts that may only grow.
 * @returns {boolean} Whether something was left out of date for their sake.
 */
export function morph(shown, fresh, held) {
  if (own(shown).isEqualNode(fresh) || attribute(shown, "name") === FORM_KEY) return false;
  if (shown instanceof Element && fresh instanceof Element) {
    morphAttributes(own(shown), own(fresh));
    return morphChildren(shown, fresh, held);
  }
  if (!(shown instanceof CharacterData && fresh instanceof CharacterData)) return false;
  if (fresh.data.startsWith(shown.data)) shown.appendData(fresh.data.slice(shown.length));
  else if (held.has(shown)) return true;
  else shown.data = fresh.data;
  return false;
}

/**
 * What two nodes must share for one to become the other.
 * @param {Node} node
 * @returns {string}
 */
export function identity(node) {
  const marks = [own(node).nodeName, ...["id", "name", "type", "action"].map((name) => attribute(node, name))];
  if (isChoice(node) || node instanceof HTMLOptionElement || node instanceof HTMLButtonElement) marks.push(node.value);
  if (node instanceof HTMLFormElement) {
    const hidden = fieldsOf(node).filter(({ type, name }) => type === "hidden" && name !== FORM_KEY);
    marks.push(...hidden.map(({ name, value }) => `${name}=${value}`));
  }
  return JSON.stringify(marks);
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 * @returns {void}
 */
function morphAttributes(shown, fresh) {
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !READERS_ATTRIBUTES.includes(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value && !READERS_ATTRIBUTES.includes(name)) shown.setAttribute(name, value);
  }
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 * @param {Set<Node>} held
 * @returns {boolean}
 */
function morphChildren(shown, fresh, held) {
  const isReaders = (/** @type {Node} */ node) => node instanceof Element && own(node).matches(READERS_ELEMENTS);
  const [before, after] = [[...own(shown).childNodes], [...own(fresh).childNodes]];
  const former = pair(
    before.filter((node) => !isReaders(node)),
    after,
  );
  let isBehind = false;
  const wanted = after.map((node) => {
    const kept = former.get(node);
    if (kept && morph(kept, node, held)) isBehind = true;
    return kept ?? node;
  });
  const paired = new Set(former.values());
  /** @type {ChildNode | undefined} */
  let previous;
  for (const node of before) {
    if (!paired.has(node)) {
      if (!isReaders(node) && !held.has(node)) {
        own(node).remove();
        continue;
      }
      isBehind ||= !isReaders(node);
      wanted.splice(previous ? wanted.indexOf(previous) + 1 : 0, 0, node);
    }
    if (node instanceof Element || !paired.has(node)) previous = node;
  }
  arrange(own(shown), wanted);
  return isBehind;
}

/**
 * @param {ChildNode[]} before
 * @param {ChildNode[]} after
 * @returns {Map<ChildNode, ChildNode>} For a new node, the old one that becomes it.
 */
function pair(before, after) {
  /** @type {Map<ChildNode, ChildNode>} */
  const former = new Map();
  const unpaired = new Set(before.toReversed());
  for (const likeness of LIKENESSES) {
    /** @type {Map<string, ChildNode[]>} */
    const alike = new Map();
    for (const node of unpaired) {
      const mark = likeness(node);
      if (mark === null) continue;
      const key = identity(node) + mark;
      if (!alike.get(key)?.push(node)) alike.set(key, [node]);
    }
    for (const node of after) {
      const kept = former.has(node) ? undefined : alike.get(identity(node) + likeness(node))?.pop();
      if (!kept) continue;
      former.set(node, kept);
      unpaired.delete(kept);
    }
  }
  return former;
}

/**
 * Elements are placed first and text around them, since moving an element would close its list of options or end a
 * word that is being composed in it.
 * @param {Element} parent
 * @param {ChildNode[]} wanted
 * @returns {void}
 */
function arrange(parent, wanted) {
  let nextElement = parent.firstElementChild;
  for (const node of wanted) {
    if (node === nextElement) nextElement = own(nextElement).nextElementSibling;
    else if (node instanceof Element) parent.insertBefore(node, nextElement);
  }
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next || node instanceof Element) next = own(node).nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * The first thing inside `node` that has a name or an address of its own.
 * @param {Node} node
 * @returns {string | null}
 */
function landmark(node) {
  const mark = node instanceof Element ? own(node).querySelector("[id], form, [name], a[href], summary") : null;
  if (!mark) return null;
  return identity(mark) + (own(mark).localName === "summary" ? mark.textContent : attribute(mark, "href"));
}

/**
 * @param {Node} node
 * @param {string} name
 * @returns {string | null}
 */
function attribute(node, name) {
  return node instanceof Element ? own(node).getAttribute(name) : null;
}
