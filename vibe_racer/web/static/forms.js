// Sending a decision, or a new task.

import { commentCount, saveComments } from "./comments.js";
import { forget, isChanged } from "./drafts.js";
import { all, ask, byId, go, say, send } from "./shared.js";

const SENDS_COMMENTS = ["revise", "start", "retry"];
const GOES_ON = ["approve", "accept", "land", "pr"];

const buttonFor = (action) => byId("decision").querySelector(`button[value=${action}]`);
export const typedNote = () => byId("decision")?.elements.note?.value.trim();

function sendsNote(button) {
  return SENDS_COMMENTS.includes(button.value) || "takesNote" in button.dataset;
}

/** What the person has written that this button would pass over, in words. */
function leftBehind(button) {
  if (!GOES_ON.includes(button.value)) return "";
  const count = commentCount();
  const parts = [];
  if (typedNote() && !sendsNote(button)) parts.push("No lap follows to read your note.");
  if (count) parts.push(`${count === 1 ? "Your comment is" : `Your ${count} comments are`} not sent with this.`);
  return parts.join(" ");
}

/** The button that the person means, once they know what this one would do. */
async function confirmed(button) {
  const choices = new Map([[button.textContent, button]]);
  const paragraphs = [button.dataset.confirm];
  if ("offersSync" in button.dataset) choices.set("Sync first", buttonFor("sync"));
  const warning = leftBehind(button);
  if (warning && buttonFor("revise")) {
    choices.set(buttonFor("revise").textContent, buttonFor("revise"));
    paragraphs.push(`${warning} Send it back instead?`);
  } else paragraphs.push(warning);
  const question = paragraphs.filter(Boolean).join("\n\n");
  return question ? choices.get(await ask(question, [...choices.keys()])) : button;
}

async function decide(event) {
  event.preventDefault();
  const form = event.target;
  // Read before any question: a comment that arrives behind the dialog has not been seen.
  const body = new FormData(form);
  const button = await confirmed(event.submitter);
  if (!button) return;
  body.set("action", button.value);
  if (!sendsNote(button)) body.delete("note");
  if (button.value === "revise" || (SENDS_COMMENTS.includes(button.value) && typedNote())) {
    const marks = await saveComments();
    if (!marks) return;
    body.set("comments", [body.get("comments"), ...marks].join("_"));
  }
  const fields = all(".prose [data-draft][form=decision]");
  // Only what was changed is sent, so the rest of the file keeps every byte.
  for (const field of fields) {
    if (!isChanged(field)) body.delete(field.name);
    else if (field.type === "checkbox") body.set(field.name, field.checked ? "on" : "off");
  }
  const reply = await send(form, body);
  if (reply?.is_saved) forget(fields);
  if (reply?.ok && sendsNote(button)) forget(all("[name=note]"));
  if (reply?.go) go(reply.go, reply.said, reply.tone);
}

async function create(event) {
  event.preventDefault();
  // A browser that is refused in the middle of an upload reports only a lost connection.
  const { files, dataset } = event.target.elements.attachments;
  const tooLarge = [...files].find((file) => file.size > dataset.maxEach);
  if (tooLarge) return say(`${tooLarge.name} is larger than an attachment's limit of ${dataset.maxEach >> 20} MB.`, "bad");
  if ([...files].reduce((sum, file) => sum + file.size, 0) > dataset.maxBytes) {
    return say(`Together the attachments can have ${dataset.maxBytes >> 20} MB.`, "bad");
  }
  const reply = await send(event.target, new FormData(event.target));
  if (!reply?.ok) return;
  forget(all("[data-draft]:not([name=project])"));
  go(reply.go, reply.said, reply.tone);
}

function offerCircuits(form) {
  const { project, circuit } = form.elements;
  if (project.selectedIndex < 0) project.selectedIndex = 0;
  const options = [...circuit.options];
  const chosen = circuit.value;
  for (const option of options) option.hidden = option.disabled = option.dataset.project !== project.value;
  const offered = options.filter((option) => !option.disabled);
  (offered.find((option) => option.value === chosen) ?? offered[0]).selected = true;
  byId("about-circuit").textContent = circuit.selectedOptions[0].dataset.about;
}

export function watchForms() {
  byId("decision")?.addEventListener("submit", decide);
  const form = byId("create");
  if (form) {
    form.addEventListener("submit", create);
    form.addEventListener("change", () => offerCircuits(form));
    offerCircuits(form);
  }
  // An item's words are its label.
  document.addEventListener("click", ({ target }) => {
    if (target.closest("a, input, textarea") || String(getSelection())) return;
    target.closest(".prose p")?.querySelector("input:enabled")?.click();
  });
}
