// Sends forms, and shows a refusal beside what was typed.

import { FORM_KEY, fieldsOf, isField, main, own, required, uncover } from "./dom.js";
import { isWithdrawn, refresh, show, stopListening } from "./live.js";
import { clear, drafts } from "./reader.js";

/** @typedef {{code: string, message: string, recovery: string, field?: string}} Refusal */

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @returns {Promise<void>}
 */
async function send(form, button) {
  // Read before the question is asked, so that a live update cannot change what the person agrees to.
  const fields = new FormData(form, button);
  const action = button?.getAttribute("formaction") ?? own(form).getAttribute("action") ?? location.href;
  const question = button?.dataset.confirm ?? own(form).dataset.confirm;
  if (question && !(await confirmed(question, button))) return;

  for (const earlier of document.querySelectorAll(".form-error")) earlier.remove();
  for (const field of fieldsOf(form)) field.removeAttribute("aria-invalid");
  own(form).setAttribute("aria-busy", "true");
  const hasFiles = own(form).enctype === "multipart/form-data";
  const body = hasFiles ? fields : new URLSearchParams([...fields].map(([name, value]) => [name, String(value)]));
  try {
    const response = await fetch(action, { method: "POST", body, headers: { "x-shell-form": "1" } });
    const kind = response.headers.get("content-type") ?? "";
    if (kind.includes("json")) {
      /** @type {{location: string} | {error: Refusal}} */
      const reply = await response.json();
      if ("error" in reply) refuse(form, reply.error);
      else if (await go(reply.location, form)) return;
    } else if (kind.includes("html") && (response.ok || response.status === 401)) {
      const html = await response.text();
      renewKey(form);
      show(html);
    } else {
      complain(form, `The server answered with error ${response.status}. ${SEND_AGAIN}`);
    }
  } catch {
    complain(form, `The server did not answer. ${SEND_AGAIN}`);
  }
  own(form).removeAttribute("aria-busy");
  void refresh();
}

const SEND_AGAIN = "What you entered is still here. It is safe to send again: nothing is done twice.";

/**
 * Goes where a form that was taken leads.
 * @param {string} address
 * @param {HTMLFormElement} form
 * @returns {Promise<boolean>} Whether this page is being left.
 */
async function go(address, form) {
  clear(form);
  renewKey(form);
  const target = new URL(address, location.href);
  const isThisPage = target.pathname === location.pathname;
  if (isThisPage && drafts().some((draft) => !isWithdrawn(draft))) {
    // Loading the page anew would lose what has been typed in its other forms.
    history.replaceState(null, "", target);
    const html = await fetch(target).then((response) => response.text(), () => "");
    show(html);
    return false;
  }
  stopListening();
  if (isThisPage && target.search === location.search) {
    // A reload keeps the place on the page, so a fragment is gone to first.
    if (target.hash) location.replace(target);
    else history.replaceState(null, "", target);
    location.reload();
  } else location.assign(target);
  return true;
}

/**
 * Makes the next sending of `form` an act of its own, rather than a retry.
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function renewKey(form) {
  const key = fieldsOf(form).find(({ name }) => name === FORM_KEY);
  if (key) key.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * @param {string} question
 * @param {HTMLElement | null} button
 * @returns {Promise<boolean>}
 */
function confirmed(question, button) {
  const dialog = required("confirmation", HTMLDialogElement);
  const yes = required("confirmation-yes", HTMLButtonElement);
  required("confirmation-question", HTMLElement).textContent = question;
  yes.textContent = button?.textContent.trim() || "Confirm";
  yes.classList.toggle("danger", button?.classList.contains("danger") ?? false);
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

/**
 * Shows a refusal, calling the field at fault by its label, and takes the person there.
 * @param {HTMLFormElement} form
 * @param {Refusal} refusal
 * @returns {void}
 */
function refuse(form, { code, message, recovery, field: path }) {
  // They have now been told that the first sending was taken.
  if (code === "idempotency_conflict" || code === "erased") renewKey(form);
  const name = path?.replace(/\[.*/, "");
  const field = fieldsOf(form).find((it) => it.type !== "hidden" && it.name.replace(/\[\]$/, "") === name);
  const label = field && labelOf(field);
  complain(form, `${label ? message.replace(/^“[^”]*”/, () => `“${label}”`) : message} ${recovery}`);
  if (!field) return;
  uncover(field);
  field.setAttribute("aria-invalid", "true");
  field.focus();
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field
 * @returns {string | undefined}
 */
function labelOf(field) {
  const label = field.closest("fieldset")?.querySelector("legend") ?? field.labels?.[0];
  // A label goes on with the field itself, and with hints.
  const words = label && document.createNodeIterator(label, NodeFilter.SHOW_TEXT).nextNode()?.nodeValue?.trim();
  return field.getAttribute("aria-label") ?? (words || undefined);
}

/**
 * @param {HTMLFormElement} form
 * @param {string} message
 * @returns {void}
 */
function complain(form, message) {
  const complaint = document.createElement("p");
  complaint.className = "form-error callout bad";
  complaint.setAttribute("role", "alert");
  for (const [index, part] of message.split(/`([^`]*)`/).entries()) {
    complaint.append(index % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part);
  }
  (own(form).isConnected ? own(form) : main).append(complaint);
  uncover(complaint);
  complaint.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || own(form).method !== "post") return;
  event.preventDefault();
  if (!own(form).hasAttribute("aria-busy") && !isWithdrawn(form)) void send(form, event.submitter);
});

// A browser explains an invalid field only if it can focus it. Otherwise the button would seem to do nothing.
document.addEventListener(
  "invalid",
  ({ target }) => {
    if (!isField(target) || !target.form) return;
    uncover(target);
    if (target.checkVisibility()) return;
    own(target.form).querySelector(".form-error")?.remove();
    complain(target.form, `“${labelOf(target) ?? target.name}”: ${target.validationMessage}`);
  },
  true,
);

document.addEventListener("change", ({ target }) => {
  if (isField(target) && target.form && target.hasAttribute("data-submit")) own(target.form).requestSubmit();
});

document.addEventListener("keydown", ({ target, key, ctrlKey, metaKey }) => {
  if (key !== "Enter" || !(ctrlKey || metaKey) || !(target instanceof HTMLTextAreaElement) || !target.form) return;
  own(target.form).querySelector("button")?.click();
});
