// Finds out what the person has entered, and what they are reading.

import { fieldsOf, isField, lineage, main, own } from "./dom.js";

/** How many pixels from its end a box still counts as being there. */
const NEAR_THE_END = 40;

/** @type {WeakSet<EventTarget>} */
const changedByHand = new WeakSet();
document.addEventListener("change", ({ target }) => target && changedByHand.add(target), true);

/**
 * What the person has typed or chosen in `form`: fields, and of a select the options.
 * @param {HTMLFormElement} form
 * @returns {Element[]}
 */
export function entriesOf(form) {
  return fieldsOf(form).flatMap(
    /** @returns {Element[]} */ (field) => {
      if (field instanceof HTMLSelectElement) return changedByHand.has(field) ? [...field.selectedOptions] : [];
      if (isChoice(field)) return changedByHand.has(field) && (field.checked || field.type === "checkbox") ? [field] : [];
      return field.value === field.defaultValue.replaceAll("\r\n", "\n") ? [] : [field];
    },
  );
}

/**
 * @param {unknown} node
 * @returns {node is HTMLInputElement & {type: "radio" | "checkbox"}}
 */
export function isChoice(node) {
  return node instanceof HTMLInputElement && (node.type === "radio" || node.type === "checkbox");
}

/**
 * Empties a form that has been sent.
 * @param {HTMLFormElement} form
 * @returns {void}
 */
export function clear(form) {
  own(form).reset();
  for (const field of fieldsOf(form)) changedByHand.delete(field);
}

/**
 * The forms that hold something of the person's: an entry, or the reason why it was refused.
 * @returns {HTMLFormElement[]}
 */
export function drafts() {
  const forms = [...main.querySelectorAll("form")];
  return forms.filter((form) => entriesOf(form).length > 0 || own(form).querySelector(".form-error"));
}

/**
 * The growing boxes in which the person has scrolled up.
 * @returns {Set<Element>}
 */
export function pausedBoxes() {
  const boxes = [...main.querySelectorAll("[data-follow]")];
  return new Set(boxes.filter((box) => box.scrollHeight - box.scrollTop - box.clientHeight >= NEAR_THE_END));
}

/**
 * Scrolls each growing box to its end.
 * @param {Set<Element>} except
 * @returns {void}
 */
export function follow(except) {
  for (const box of main.querySelectorAll("[data-follow]")) if (!except.has(box)) box.scrollTop = box.scrollHeight;
}

/**
 * The texts that are selected or in a paused box, with all that they are inside of.
 * @returns {Set<Node>}
 */
export function beingRead() {
  const selection = getSelection();
  const ranges = selection?.rangeCount && !selection.isCollapsed ? [selection.getRangeAt(0)] : [];
  for (const box of pausedBoxes()) {
    const range = new Range();
    range.selectNodeContents(box);
    ranges.push(range);
  }
  /** @type {Set<Node>} */
  const nodes = new Set();
  for (const range of ranges) {
    const texts = document.createNodeIterator(range.commonAncestorContainer, NodeFilter.SHOW_TEXT);
    for (let text = texts.nextNode(); text; text = texts.nextNode()) {
      if (!range.intersectsNode(text) || !text.nodeValue?.trim() || isField(text.parentNode)) continue;
      for (const node of lineage(text)) nodes.add(node);
    }
  }
  return nodes;
}

/** @type {Set<Element>} */
const scrolled = new Set();
document.addEventListener("scroll", ({ target }) => target instanceof Element && scrolled.add(target), true);

/**
 * Notes the focus, the selection, the choices and how far each box is scrolled, which an element loses when it moves.
 * @param {Element[]} entries
 * @returns {() => void} Puts them back.
 */
export function bookmark(entries) {
  const focused = document.activeElement;
  const selection = getSelection();
  const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0, isCollapsed } = selection ?? {};
  const choices = entries.filter(isChoice).map((choice) => ({ choice, checked: choice.checked }));
  for (const box of scrolled) if (!box.isConnected) scrolled.delete(box);
  const places = [...scrolled].map((box) => ({ box, top: box.scrollTop, left: box.scrollLeft }));
  return () => {
    for (const { choice, checked } of choices) choice.checked = checked;
    for (const entry of entries) if (entry instanceof HTMLOptionElement) entry.selected = true;
    for (const { box, top, left } of places) if (!box.scrollTop && !box.scrollLeft) box.scrollTo(left, top);
    if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
    if (isCollapsed || !(anchorNode instanceof Text && focusNode instanceof Text)) return;
    const isLost = selection?.anchorNode !== anchorNode || selection.focusNode !== focusNode;
    if (isLost && anchorNode.isConnected && focusNode.isConnected) {
      selection?.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
    }
  };
}

/**
 * The address of a part that the server picked, and that the person has begun to read.
 * @returns {string | null | undefined}
 */
export function pinnedAddress() {
  const read = beingRead();
  const isScrolled = (/** @type {Element} */ box) => !box.hasAttribute("data-follow") && box.scrollTop > 0;
  const isInUse = (/** @type {Element} */ part) =>
    read.has(part) || [...scrolled].some((box) => part.contains(box) && isScrolled(box));
  return [...main.querySelectorAll("[data-pin]")].find(isInUse)?.getAttribute("data-pin");
}
