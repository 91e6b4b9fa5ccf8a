// Finding elements, talking to the server, and telling the person what it said.

export const root = document.documentElement.dataset.root;
export const byId = (id) => document.getElementById(id);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const isTyping = () => document.activeElement.matches("textarea, select, input:not([type=checkbox])");

export function say(text, tone) {
  const box = byId("said");
  box.className = `notice ${tone}`;
  box.querySelector("p").textContent = text;
  box.querySelector("button").onclick = () => (box.hidden = true);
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

export function confirmed(question, label) {
  const dialog = byId("confirm");
  byId("confirm-text").textContent = question;
  dialog.querySelector(".primary").textContent = label;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
