// Comments on a line of the diff or a paragraph of a document. The server keeps them.

import { forget, restore } from "./drafts.js";
import { send } from "./forms.js";
import { all, byId, post, say } from "./shared.js";

const MAX_QUOTE = 1000;
const placeOfBox = new WeakMap();

function quoteOf(place) {
  let text = place.closest(".code") ? place.querySelector("code").textContent : place.textContent;
  if (place.cells) text = [...place.cells].map((cell) => cell.textContent).join(" | ");
  return [...text.trim()].slice(0, MAX_QUOTE).join("");
}

function whereOf(place) {
  return place.matches(".code > .del") ? "removed" : place.closest(".file").dataset.kind;
}

/** A box cannot stand between the rows of a table, so it follows the table. */
function putAfter(place, box) {
  let last = place.closest(".table") ?? place;
  while (last.nextElementSibling?.matches(".remark")) last = last.nextElementSibling;
  last.after(box);
}

/** The nearest place that still has the quoted words. If none has, the comment is only in the list. */
function placeOf(remark) {
  const { path, where, at } = remark.dataset;
  const quote = remark.querySelector("blockquote").textContent;
  const files = all(".file").filter((file) => file.dataset.path === path);
  const places = files.flatMap((file) => all("[data-line]", file));
  const distance = (place) => Math.abs(place.dataset.line - at);
  const alike = places.filter((place) => whereOf(place) === where && quoteOf(place) === quote);
  return alike.sort((one, other) => distance(one) - distance(other))[0];
}

function showInPlace() {
  for (const box of all(".file .remark:not(.editing)")) box.remove();
  for (const remark of all("#comments .remark")) {
    const place = placeOf(remark);
    if (!place) continue;
    const box = remark.cloneNode(true);
    placeOfBox.set(box, place);
    putAfter(place, box);
  }
}

function showList(html) {
  const wasOpen = byId("comments").querySelector("[open]");
  byId("comments").innerHTML = html;
  if (wasOpen) byId("comments").querySelector("details")?.setAttribute("open", "");
  showInPlace();
}

export function focusPlace(place) {
  if (!place.matches("a, summary")) place.tabIndex = -1;
  place.focus({ preventScroll: true });
  place.scrollIntoView({ block: "nearest" });
}

/** With `earlier`, the box of a saved comment, this edits that one. */
export function openEditor(place, earlier) {
  if (!byId("comments")) return;
  const form = byId("editor").content.firstElementChild.cloneNode(true);
  const field = form.elements.text;
  const path = place.closest(".file").dataset.path;
  const facts = { path, where: whereOf(place), line: place.dataset.line, quote: quoteOf(place) };
  field.dataset.draft = `Comment on ${path}, line ${facts.line}`;
  field.defaultValue = earlier?.querySelector("p").textContent ?? "";
  restore(field);
  const close = () => {
    forget([field]);
    form.remove();
    showInPlace();
    focusPlace(place);
  };
  form.onreset = close;
  form.onkeydown = (event) => {
    if (event.key === "Escape") close();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const key = earlier?.dataset.key ?? "";
    const reply = await send(form, new URLSearchParams({ ...facts, key, text: field.value }));
    if (!reply?.ok) return;
    showList(reply.html);
    close();
  };
  if (earlier) earlier.replaceWith(form);
  else putAfter(place, form);
  byId("add-comment").hidden = true;
  field.focus();
}

async function remove(remark) {
  const body = new URLSearchParams({ key: remark.dataset.key });
  const reply = await post(`${byId("task").dataset.address}/comments/delete`, body);
  if (reply.ok) showList(reply.html);
  else say(reply.said, "bad");
}

/** One button serves all places: it moves to the one that is pointed at, or tapped. */
function offerAt(place) {
  const button = byId("add-comment");
  const box = place.getBoundingClientRect();
  const file = place.closest(".file").getBoundingClientRect();
  button.hidden = false;
  // On the card's edge, where it covers no line number. A phone has that room only on the right.
  const left = matchMedia("(max-width: 600px)").matches ? file.right - button.offsetWidth + 6 : file.left - 11;
  button.style.left = `${scrollX + left}px`;
  button.style.top = `${scrollY + box.top + (place.closest(".code") ? -1 : 2)}px`;
  button.onclick = () => openEditor(place);
}

export function watchComments() {
  if (!byId("comments")) return;
  showInPlace();
  document.addEventListener("mouseover", ({ target }) => {
    const place = target.closest(".file [data-line]");
    if (place) offerAt(place);
    else if (!target.closest(".prose, #add-comment")) byId("add-comment").hidden = true;
  });
  document.addEventListener("click", ({ target }) => {
    const remark = target.closest(".remark");
    const place = target.closest(".file [data-line]");
    if (target.matches(".code i")) openEditor(place);
    else if (target.matches("[data-deletes]")) remove(remark);
    else if (target.matches("[data-edits]")) openEditor(placeOfBox.get(remark), remark);
    else if (place) offerAt(place);
  });
}
