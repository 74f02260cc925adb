// Keeps a page up to date, and sends its forms without losing what was typed. Pages work without it.
//
// Markup that it acts on:
//   data-confirm="Question?"  on a button or form: asks first
//   data-follow               on a scrolling box: stays at its end as it grows, unless the reader scrolls up
//   data-pin="address"        on a part that the server picks: once it is being read, the page keeps to that address
//   data-reveal               on any element: is scrolled into view when the page opens
//   data-submit               on a select or checkbox: sends its form when it changes
// Give each row of a changing list an id, so that what is open or typed in it moves with it. A form is told from
// others by its id, action and hidden fields, so what was typed for one thing never goes to another.

import { main } from "./dom.js";
import "./forms.js";
import { follow } from "./reader.js";

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const search = main.querySelector("input[type=search]");
  if (key !== "/" || !(search instanceof HTMLElement)) return;
  if (target instanceof HTMLElement && target.matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});

follow(new Set());
main.querySelector("[data-reveal]")?.scrollIntoView({ block: "center", inline: "center" });
