// Brings the page up to date when the store changes, and takes nothing away that is being typed or read.

import { lineage, main, own, required, uncover } from "./dom.js";
import { identity, morph } from "./morph.js";
import { beingRead, bookmark, drafts, entriesOf, follow, pausedBoxes, pinnedAddress } from "./reader.js";

/** Whether the last update left something as it was, because it was being read. */
let isBehind = false;
let isRefreshing = false;
let isStale = false;
/** @type {EventSource | undefined} */
let events;

/**
 * @param {string} html A whole page.
 * @returns {void}
 */
export function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const fresh = page.getElementById("content");
  if (!fresh) return;
  const forms = drafts().map((form) => ({ form, place: placeOf(form) }));
  const entries = forms.flatMap(({ form }) => entriesOf(form));
  const [paused, held, restore] = [pausedBoxes(), beingRead(), bookmark(entries)];
  for (const nodes of entries.map(lineage)) {
    const form = nodes.findIndex((node) => node instanceof HTMLFormElement);
    for (const node of nodes.slice(0, form)) held.add(node);
  }
  // A form is never held, as it would go on offering what the page no longer does: it is withdrawn instead.
  for (const { form } of forms) held.delete(form);

  isBehind = morph(main, fresh, held);
  for (const { form, place } of forms) if (!own(form).isConnected || isWithdrawn(form)) rescue(form, place, held);
  restore();
  follow(paused);
  document.title = page.title;
  for (const toast of page.querySelectorAll(".toast")) main.after(toast);
}

/**
 * Whether the page no longer offers `form`, which is only shown for what was entered in it.
 * @param {HTMLFormElement} form
 * @returns {boolean}
 */
export function isWithdrawn(form) {
  return own(form).closest("[data-withdrawn]") !== null;
}

/**
 * For each node from `form` outwards: its parent, and the siblings before it, the nearest first.
 * @param {HTMLFormElement} form
 * @returns {{parent: Node, earlier: Node[]}[]}
 */
function placeOf(form) {
  return lineage(form).flatMap((node) => {
    const parent = own(node).parentElement;
    const siblings = /** @type {Node[]} */ (parent ? [...own(parent).children] : []);
    return parent ? [{ parent, earlier: siblings.slice(0, siblings.indexOf(node)).reverse() }] : [];
  });
}

/**
 * Puts a draft that an update took out where its form now is, or else back where it was, withdrawn.
 * @param {HTMLFormElement} form
 * @param {ReturnType<typeof placeOf>} place
 * @param {Set<Node>} held
 * @returns {void}
 */
function rescue(form, place, held) {
  const isTwin = (/** @type {HTMLFormElement} */ other) => !isWithdrawn(other) && identity(other) === identity(form);
  const twin = [...main.querySelectorAll("form")].find(isTwin);
  const wrapper = own(form).closest("[data-withdrawn]");
  if (twin) {
    own(twin).replaceWith(form);
    morph(form, twin, held);
    wrapper?.remove();
  } else if (!own(form).isConnected) {
    // Only these may hold any other element.
    const isRoomy = (/** @type {Node} */ node) => node instanceof HTMLElement && node.matches("main, section, aside");
    const { parent, earlier } = place.find(({ parent }) => parent.isConnected && isRoomy(parent)) ?? { parent: main };
    const previous = earlier?.find((node) => own(node).parentNode === parent);
    parent.insertBefore(wrapper ?? withdrawn(form), previous ? own(previous).nextSibling : parent.firstChild);
  } else return;
  uncover(form);
}

/**
 * @param {HTMLFormElement} form
 * @returns {Element}
 */
function withdrawn(form) {
  const template = required("withdrawn", HTMLTemplateElement).content.children[0];
  const wrapper = document.importNode(template, true);
  wrapper.querySelector("button")?.addEventListener("click", () => wrapper.remove());
  wrapper.append(form);
  return wrapper;
}

/**
 * Keeps the page on the part that is being read.
 * @returns {boolean} Whether that changed the page's address.
 */
function pin() {
  const address = pinnedAddress();
  if (!address || new URL(address, document.baseURI).search === location.search) return false;
  history.replaceState(null, "", address);
  return true;
}

/** @returns {Promise<void>} */
export async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  // A form that is being sent asks for a refresh once it has its reply.
  const isWanted = () => main.hasAttribute("data-live") && !main.querySelector("form[aria-busy]");
  try {
    while (isStale && isWanted()) {
      isStale = false;
      const response = await fetch(location.href, { headers: { "x-shell-refresh": "1" } });
      const html = await response.text();
      required("signed-out", HTMLElement).hidden = response.status !== 401;
      if (response.status === 401 && drafts().length === 0) location.reload();
      else if (pin()) isStale = true;
      else if ((response.ok || response.status === 404) && isWanted()) show(html);
    }
  } catch {
    // The event stream fails too, and asks for a refresh once it is back.
  } finally {
    isRefreshing = false;
  }
}

/** @returns {void} */
export function stopListening() {
  events?.close();
}

/**
 * A browser allows only a few connections to one server, so a hidden tab gives its own up.
 * @returns {void}
 */
function listen() {
  stopListening();
  if (document.hidden || !main.hasAttribute("data-live")) return;
  const offline = required("offline", HTMLElement);
  events = new EventSource("events");
  events.onmessage = () => {
    offline.hidden = true;
    void refresh();
  };
  events.onerror = () => {
    offline.hidden = false;
    stopListening();
    setTimeout(() => void refresh().then(listen), 2000);
  };
}

/** @returns {void} */
function catchUp() {
  if (!isBehind || pausedBoxes().size > 0 || getSelection()?.isCollapsed === false) return;
  isBehind = false;
  void refresh();
}

document.addEventListener("selectionchange", catchUp);
document.addEventListener("scroll", catchUp, true);
document.addEventListener("visibilitychange", listen);
window.addEventListener("pageshow", listen);
window.addEventListener("pagehide", stopListening);
