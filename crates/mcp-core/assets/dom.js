// What the other scripts need of the document.

export const main = required("content", HTMLElement);

/** The hidden field that makes a form safe to send twice. */
export const FORM_KEY = "form:key";

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function required(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`The page has no #${id}.`);
  return element;
}

/**
 * A form's fields hide its own members: with a field named `reset`, `form.reset` is that field. So every member of
 * what may be a form is reached through this, as in `own(form).reset()`.
 * @template {Node} T
 * @param {T} node
 * @returns {T}
 */
export function own(node) {
  if (!(node instanceof HTMLFormElement)) return node;
  return new Proxy(node, {
    get(form, name) {
      const member = Reflect.get(HTMLFormElement.prototype, name, form);
      return typeof member === "function" ? member.bind(form) : member;
    },
  });
}

/**
 * `node` and all that it is inside of, innermost first.
 * @param {Node} node
 * @returns {Node[]}
 */
export function lineage(node) {
  const nodes = [];
  for (let at = /** @type {Node | null} */ (node); at; at = own(at).parentNode) nodes.push(at);
  return nodes;
}

/**
 * Opens every collapsed section around `node`.
 * @param {Node} node
 * @returns {void}
 */
export function uncover(node) {
  for (const above of lineage(node)) if (above instanceof HTMLDetailsElement) above.open = true;
}

/**
 * @param {HTMLFormElement} form
 * @returns {(HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement)[]}
 */
export function fieldsOf(form) {
  return [...own(form).elements].filter(isField);
}

/**
 * @param {unknown} node
 * @returns {node is HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement}
 */
export function isField(node) {
  return node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement || node instanceof HTMLSelectElement;
}
