// Comments on a line of the diff or a paragraph of a document. The server keeps them.

import { draftedComments, forget, isChanged, restore } from "./drafts.js";
import { all, ask, byId, post, say, send } from "./shared.js";

const MAX_QUOTE = 1000;
const placeOfBox = new WeakMap();
let listed;
let renewals = 0;

const unsavedEditors = () => all(".editing").filter(({ elements }) => isChanged(elements.text) && elements.text.value.trim());
const editorOf = (key) => all(".editing").find((form) => form.elements.text.facts.key === key);

/** Those that Send back would take, saved or not. */
export function commentCount() {
  const fresh = unsavedEditors().filter((form) => !form.elements.text.facts.key);
  return all("#comments .remark").length + fresh.length;
}

/** With comments to send, the button that sends them is the one to recommend. */
function recommend() {
  const buttons = all("#decision > .buttons > button");
  const sending = commentCount() && buttons.find((button) => button.value === "revise");
  for (const button of buttons) button.classList.toggle("primary", sending ? button === sending : "first" in button.dataset);
}

function factsOf(remark) {
  const { path, where, at, key } = remark.dataset;
  return { path, where, line: at, quote: remark.querySelector("blockquote").textContent, key };
}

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
function placeOf({ path, where, line, quote }) {
  const files = all(".file").filter((file) => file.dataset.path === path);
  const places = files.flatMap((file) => all("[data-line]", file));
  const distance = (place) => Math.abs(place.dataset.line - line);
  const alike = places.filter((place) => whereOf(place) === where && quoteOf(place) === quote);
  return alike.sort((one, other) => distance(one) - distance(other))[0];
}

function showInPlace() {
  for (const box of all(".file .remark:not(.editing)")) box.remove();
  for (const remark of all("#comments .remark")) {
    const place = placeOf(factsOf(remark));
    if (!place || editorOf(remark.dataset.key)) continue;
    const box = remark.cloneNode(true);
    placeOfBox.set(box, place);
    putAfter(place, box);
  }
  recommend();
}

function showList(html) {
  listed = html;
  renewals += 1;
  if (!byId("comments")) return;
  const wasOpen = byId("comments").querySelector("[open]");
  byId("comments").innerHTML = html;
  if (wasOpen) byId("comments").querySelector("details")?.setAttribute("open", "");
  showInPlace();
}

/** For the answer to a poll that starts now. A comment that is saved or deleted meanwhile outdates that answer. */
export function listRenewer() {
  const atStart = renewals;
  return (html) => renewals === atStart && html !== listed && showList(html);
}

export function focusPlace(place) {
  if (!place.matches("a, summary")) place.tabIndex = -1;
  place.focus({ preventScroll: true });
  place.scrollIntoView({ block: "nearest" });
}

function close(form) {
  const place = placeOfBox.get(form);
  forget([form.elements.text]);
  form.remove();
  showInPlace();
  if (place) focusPlace(place);
}

async function discard(form) {
  if (!unsavedEditors().includes(form) || (await ask("Discard what you typed?", ["Discard"]))) close(form);
}

/** Returns the mark of the saved comment, or nothing if it was refused. */
async function save(form) {
  const field = form.elements.text;
  const reply = await send(form, new URLSearchParams({ ...field.facts, text: field.value }));
  if (!reply?.ok) return null;
  showList(reply.html);
  close(form);
  return reply.mark;
}

/** Saves those that are being typed. Returns their marks, or null if one was refused. */
export async function saveComments() {
  const marks = [];
  for (const form of unsavedEditors()) {
    const mark = await save(form);
    if (!mark) return null;
    marks.push(mark);
  }
  return marks;
}

/** Without its place on this page, it stands above whatever there is to read. */
function addEditor(facts, savedText, place) {
  const form = byId("editor").content.firstElementChild.cloneNode(true);
  const field = form.elements.text;
  field.facts = facts;
  field.dataset.draft = `Comment on ${facts.path}, line ${facts.line}`;
  field.dataset.scope = JSON.stringify(facts);
  field.defaultValue = savedText;
  restore(field);
  form.querySelector("small").textContent = `${field.dataset.draft}, not saved yet`;
  form.querySelector("blockquote").textContent = facts.quote;
  form.onreset = (event) => {
    event.preventDefault();
    discard(form);
  };
  form.onkeydown = (event) => {
    if (event.key === "Escape") {
      event.preventDefault(); // or it would also close the question
      discard(form);
    }
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    save(form);
  };
  form.oninput = recommend;
  placeOfBox.set(form, place);
  if (place) putAfter(place, form);
  else byId("kept").after(form);
  for (let fold = form; (fold = fold.parentElement.closest("details")); ) fold.open = true;
  return field;
}

/** With `earlier`, the box of a saved comment, this edits that one. */
export function openEditor(place, earlier) {
  if (!byId("comments")) return;
  const path = place.closest(".file").dataset.path;
  const facts = { path, where: whereOf(place), line: place.dataset.line, quote: quoteOf(place), key: earlier?.dataset.key ?? "" };
  const open = all(".editing textarea").find((field) => field.dataset.scope === JSON.stringify(facts));
  const field = open ?? addEditor(facts, earlier?.querySelector("p").textContent ?? "", place);
  earlier?.remove();
  byId("add-comment").hidden = true;
  field.focus();
}

async function change(path, fields) {
  const reply = await post(`${byId("task").dataset.address}/${path}`, new URLSearchParams(fields));
  if (reply.ok) showList(reply.html);
  say(reply.ok ? "" : reply.said, "bad");
  return reply.ok;
}

async function remove(remark) {
  const comment = { ...factsOf(remark), text: remark.querySelector("p").textContent };
  if (await change("comments/delete", { key: comment.key })) say("Comment deleted.", "note", () => change("comments", comment));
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
  for (const { facts, served } of draftedComments()) addEditor(facts, served, placeOf(facts));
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
