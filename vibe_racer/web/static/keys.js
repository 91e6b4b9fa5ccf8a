// The keyboard. No key decides anything: the most that one does is to put the focus on a button.

import { focusPlace, openEditor } from "./comments.js";
import { all, byId, isTyping, root } from "./shared.js";

const PLACES = ".group[open] .row, .file[open] [data-line]:not(.appendix:not([open]) > :not(summary), .appendix:not([open]) > :not(summary) *)";
const FILES = ".file > summary";

function step(selector, direction) {
  const places = all(selector);
  const from = document.activeElement;
  const isInList = from.closest(".group, .file");
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  let next;
  if (places.includes(from)) next = places[places.indexOf(from) + direction];
  else if (!isInList) next = places.find((place) => place.getBoundingClientRect().top >= 0);
  else next = (direction > 0 ? places : places.reverse()).find((place) => from.compareDocumentPosition(place) & side);
  if (next) focusPlace(next);
}

const ACTIONS = {
  j: () => step(PLACES, 1),
  k: () => step(PLACES, -1),
  "]": () => step(FILES, 1),
  "[": () => step(FILES, -1),
  c: () => document.activeElement.matches("[data-line]") && openEditor(document.activeElement),
  d: () => byId("decision")?.focus(),
  b: () => location.assign(`${root}/`),
  n: () => byId("new").click(),
  "?": () => byId("keys").showModal(),
};
for (const [index, key] of [..."1234"].entries()) ACTIONS[key] = () => all(".tabs a")[index]?.click();

export function watchKeys() {
  document.querySelector("[data-opens=keys]").onclick = ACTIONS["?"];
  document.addEventListener("keydown", (event) => {
    const isCommand = event.metaKey || (event.ctrlKey && !event.altKey); // both together are AltGr
    if (isCommand || isTyping() || document.querySelector("dialog[open]") || !Object.hasOwn(ACTIONS, event.key)) return;
    event.preventDefault();
    ACTIONS[event.key]();
  });
}
