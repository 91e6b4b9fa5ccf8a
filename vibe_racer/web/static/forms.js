// Sending a decision, or a new task.

import { forget, isChanged } from "./drafts.js";
import { all, byId, confirmed, go, post, say } from "./shared.js";

const SENDS_NOTE = ["approve", "revise", "start", "retry"];
const LEAVES_COMMENTS = ["approve", "accept", "land", "pr"];

/** One request at a time for each form. */
export async function send(form, body) {
  if (form.ariaBusy === "true") return null;
  form.ariaBusy = "true";
  const slow = setTimeout(() => say("Working…", "note"), 700);
  // Not `form.action`: the buttons have that name.
  const reply = await post(form.getAttribute("action"), body);
  clearTimeout(slow);
  say(reply.ok || reply.go ? "" : reply.said, "bad");
  form.ariaBusy = String(Boolean(reply.go));
  return reply;
}

function question(button) {
  const count = all("#comments .remark").length;
  const leavesComments = count && LEAVES_COMMENTS.includes(button.value);
  const warning = `${count === 1 ? "Your comment is" : `Your ${count} comments are`} not sent with this.`;
  return [button.dataset.confirm, leavesComments && warning].filter(Boolean).join("\n\n");
}

async function decide(event) {
  event.preventDefault();
  const form = event.target;
  const button = event.submitter;
  const asked = question(button);
  if (asked && !(await confirmed(asked, button.textContent))) return;
  const body = new FormData(form, button);
  const fields = all(".prose [data-draft]");
  // Only what was changed is sent, so the rest of the file keeps every byte.
  for (const field of fields) {
    if (!isChanged(field)) body.delete(field.name);
    else if (field.type === "checkbox") body.set(field.name, field.checked ? "on" : "off");
  }
  const reply = await send(form, body);
  if (reply?.ok && reply.is_saved) forget(fields);
  if (reply?.ok && SENDS_NOTE.includes(button.value)) forget(all("[name=note]"));
  if (reply?.go) go(reply.go, reply.said, reply.tone);
}

async function create(event) {
  event.preventDefault();
  // A browser that is refused in the middle of an upload reports only a lost connection.
  const { files, dataset } = event.target.elements.attachments;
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
