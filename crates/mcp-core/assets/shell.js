// Keeps a page up to date, and sends its forms without losing what was typed. Pages work without it.
//
// Markup that it acts on:
//   data-confirm="Question?"  on a button or form: asks first
//   data-follow               on a scrolling box: stays at its end as it grows, unless the reader scrolls up
//   data-reveal               on any element: is scrolled into view when the page opens
//   data-submit               on a select or checkbox: sends its form when it changes
// Give each row of a changing list an id, so that what is open or typed in it moves with it.

const main = required("content", HTMLElement);

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
function required(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`The page has no #${id}.`);
  return element;
}

// Live updates

/**
 * Makes `shown` match `fresh` while keeping its nodes, and with them focus, selection, scrolling and typing.
 * @param {Node} shown
 * @param {Node} fresh
 * @returns {void}
 */
function morph(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element && fresh instanceof Element)) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  const isReadersOwn = (/** @type {string} */ name) => name === "open" || name === "aria-busy";
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isReadersOwn(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value && !isReadersOwn(name)) shown.setAttribute(name, value);
  }
  morphChildren(shown, fresh);
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 * @returns {void}
 */
function morphChildren(shown, fresh) {
  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const node of [...shown.childNodes].reverse()) {
    if (node instanceof Element && node.classList.contains("form-error")) continue;
    const alike = unused.get(identity(node)) ?? [];
    alike.push(node);
    unused.set(identity(node), alike);
  }
  const wanted = [...fresh.childNodes].map((node) => {
    const kept = unused.get(identity(node))?.pop();
    if (kept) morph(kept, node);
    return kept ?? node;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  // Elements are placed first and text around them, since moving an element would take its focus away.
  let nextElement = shown.firstElementChild;
  for (const node of wanted) {
    if (node === nextElement) nextElement = nextElement.nextElementSibling;
    else if (node instanceof Element) shown.insertBefore(node, nextElement);
  }
  let next = shown.firstChild;
  for (const node of wanted) {
    if (node === next || node instanceof Element) next = node.nextSibling;
    else shown.insertBefore(node, next);
  }
}

/**
 * @param {Node} node
 * @returns {string}
 */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return [node.nodeName, ...["id", "name", "action"].map((name) => node.getAttribute(name))].join(" ");
}

/**
 * @param {string} html A whole page.
 * @returns {void}
 */
function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const fresh = page.getElementById("content");
  if (!fresh) return;
  const following = [...main.querySelectorAll("[data-follow]")].filter(
    (box) => box.scrollHeight - box.scrollTop - box.clientHeight < 40,
  );
  morph(main, fresh);
  document.title = page.title;
  for (const box of following) box.scrollTop = box.scrollHeight;
}

let isRefreshing = false;
let isStale = false;

/** @returns {Promise<void>} */
async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  try {
    while (isStale && main.hasAttribute("data-live")) {
      isStale = false;
      const response = await fetch(location.href, { headers: { "x-shell-refresh": "1" } });
      const html = await response.text();
      if (response.status === 401) location.reload();
      else if ((response.ok || response.status === 404) && main.hasAttribute("data-live")) show(html);
    }
  } catch {
    // The event stream fails too, and asks for a refresh once it is back.
  } finally {
    isRefreshing = false;
  }
}

/** @type {EventSource | undefined} */
let events;

/**
 * A browser allows only a few connections to one server, so a hidden tab gives its own up.
 * @returns {void}
 */
function listen() {
  events?.close();
  if (document.hidden || !main.hasAttribute("data-live")) return;
  const offline = required("offline", HTMLElement);
  events = new EventSource("events");
  events.onmessage = () => {
    offline.hidden = true;
    void refresh();
  };
  events.onerror = () => {
    offline.hidden = false;
    events?.close();
    setTimeout(() => void refresh().then(listen), 2000);
  };
}

// Forms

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
  (form.isConnected ? form : main).append(complaint);
  complaint.scrollIntoView({ block: "nearest" });
}

/**
 * @param {string} address
 * @returns {void}
 */
function go(address) {
  const target = new URL(address, location.href);
  const isThisPage = target.pathname === location.pathname && target.search === location.search;
  events?.close();
  if (!isThisPage) return location.assign(target);
  // A reload keeps the place on the page, so a fragment is gone to first.
  if (target.hash) location.replace(target);
  else history.replaceState(null, "", target);
  location.reload();
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 * @returns {Promise<void>}
 */
async function send(form, button) {
  // Read before the question is asked, so that a live update cannot change what the person agrees to.
  const fields = new FormData(form, button);
  const action = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  const question = button?.dataset.confirm ?? form.dataset.confirm;
  if (question && !(await confirmed(question, button))) return;

  for (const earlier of document.querySelectorAll(".form-error")) earlier.remove();
  form.setAttribute("aria-busy", "true");
  const hasFiles = form.enctype === "multipart/form-data";
  const body = hasFiles ? fields : new URLSearchParams([...fields].map(([name, value]) => [name, String(value)]));
  try {
    const response = await fetch(action, { method: "POST", body, headers: { "x-shell-form": "1" } });
    const kind = response.headers.get("content-type") ?? "";
    if (kind.includes("html")) {
      show(await response.text());
    } else if (kind.includes("json")) {
      /** @type {{location: string} | {error: {message: string, recovery: string}}} */
      const reply = await response.json();
      if ("error" in reply) complain(form, `${reply.error.message} ${reply.error.recovery}`);
      else {
        form.reset();
        return go(reply.location);
      }
    } else {
      complain(form, (await response.text()) || response.statusText);
    }
  } catch {
    complain(form, "The server did not answer. What you typed is still here; check the page before you send it again.");
  }
  form.removeAttribute("aria-busy");
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (!form.hasAttribute("aria-busy")) void send(form, event.submitter);
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLElement && target.hasAttribute("data-submit")) target.closest("form")?.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!(target instanceof HTMLElement)) return;
  const search = main.querySelector("input[type=search]");
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target instanceof HTMLTextAreaElement) {
    target.form?.querySelector("button")?.click();
  } else if (key === "/" && !target.matches("input, textarea, select") && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("visibilitychange", listen);
window.addEventListener("pageshow", listen);
window.addEventListener("pagehide", () => events?.close());
for (const box of main.querySelectorAll("[data-follow]")) box.scrollTop = box.scrollHeight;
main.querySelector("[data-reveal]")?.scrollIntoView({ block: "center", inline: "center" });
