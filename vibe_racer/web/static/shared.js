// Finding elements, talking to the server, and telling the person what it said.

export const root = document.documentElement.dataset.root;
export const byId = (id) => document.getElementById(id);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const isTyping = () => document.activeElement.matches("textarea, select, input:not([type=checkbox])");

/** With `undo`, a function, the message has a button for it. */
export function say(text, tone, undo) {
  const box = byId("said");
  box.className = `notice ${tone}`;
  box.querySelector("p").textContent = text;
  box.querySelector(".quiet").onclick = () => (box.hidden = true);
  byId("undo").hidden = !undo;
  byId("undo").onclick = undo;
  box.hidden = !text;
}

/** Load a page, and say this there. */
export function go(address, text, tone) {
  sessionStorage.setItem("said", JSON.stringify({ text, tone }));
  location.assign(address);
}

export function showLastMessage() {
  const last = JSON.parse(sessionStorage.getItem("said"));
  sessionStorage.removeItem("said");
  if (!last) return;
  say(last.text, last.tone);
  if (last.tone === "good") setTimeout(() => byId("said").matches(".good") && say(""), 5000);
}

/** The server's JSON with `ok` added. If there is none, `said` has the reason. */
export async function post(address, body) {
  try {
    const response = await fetch(address, { method: "POST", body });
    const isJson = response.headers.get("content-type")?.includes("json");
    const reply = isJson ? await response.json() : { said: await response.text() };
    return { ...reply, ok: response.ok };
  } catch {
    return { ok: false, said: "The pit wall did not answer. What you typed is kept. `vibe-racer server start` starts it." };
  }
}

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

/** The label that was chosen, or "" for none. The last is the one to recommend. */
export function ask(question, labels) {
  const dialog = byId("confirm");
  const buttons = labels.map((label) => Object.assign(document.createElement("button"), { value: label, textContent: label }));
  const cancel = dialog.querySelector("button");
  buttons.at(-1).className = "primary";
  cancel.parentElement.replaceChildren(cancel, ...buttons);
  byId("confirm-text").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}
