// What has been typed and not sent. It is kept in the browser, so that no reload or refusal loses it.

import { all, byId } from "./shared.js";

const shelf = `drafts ${byId("task")?.dataset.address ?? location.pathname}`;
const load = () => JSON.parse(localStorage.getItem(shelf)) ?? {};
const keyOf = (field) => `${field.dataset.scope ?? ""} ${field.name} ${field.dataset.draft}`;
const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);

function servedValue(field) {
  if (field.type === "checkbox") return field.defaultChecked;
  return field.defaultValue ?? "";
}

export const isChanged = (field) => valueOf(field) !== servedValue(field);

/** Without a draft, this forgets the one that was there. */
function store(key, draft) {
  const drafts = { ...load(), [key]: draft };
  if (Object.values(drafts).some(Boolean)) localStorage.setItem(shelf, JSON.stringify(drafts));
  else localStorage.removeItem(shelf);
}

export function forget(fields) {
  for (const field of fields) store(keyOf(field));
}

/** The comments that were typed and not saved. Each has the `facts` of its place. */
export const draftedComments = () => Object.values(load()).filter((draft) => draft.facts);

/** Returns whether the draft is dealt with. It is not if the file has had another answer since. */
export function restore(field) {
  const draft = load()[keyOf(field)];
  if (!draft) return true;
  const served = servedValue(field);
  if (String(draft.value).trim() === String(served).trim()) forget([field]);
  else if (draft.served !== served) return false;
  else if (field.type === "checkbox") field.checked = draft.value;
  else field.value = draft.value;
  return true;
}

function showHomeless(key, draft) {
  const box = Object.assign(document.createElement("div"), { className: "remark" });
  const label = Object.assign(document.createElement("small"), { textContent: draft.label });
  const text = Object.assign(document.createElement("p"), { className: "lines", textContent: draft.value });
  const discard = Object.assign(document.createElement("button"), { className: "quiet", textContent: "Discard" });
  discard.onclick = () => {
    store(key);
    box.remove();
    byId("kept").hidden = !byId("kept").querySelector(".remark");
  };
  box.append(label, text, discard);
  byId("kept").append(box);
  byId("kept").hidden = false;
}

export function restoreDrafts() {
  const placed = all("[data-draft]").filter(restore).map(keyOf);
  // Only the first tab has the fields, so only there does a missing one mean anything.
  if (byId("task")?.dataset.tab === "") {
    for (const [key, draft] of Object.entries(load())) {
      if (placed.includes(key) || draft.facts) continue;
      // Under a key of its own, typing in the field again cannot replace it.
      const ownKey = key.startsWith("kept") ? key : `kept ${Date.now()} ${key}`;
      store(key);
      if (typeof draft.value !== "string") continue;
      store(ownKey, draft);
      showHomeless(ownKey, draft);
    }
  }
  document.addEventListener("input", ({ target: field }) => {
    if (!field.matches("[data-draft]")) return;
    const draft = { label: field.dataset.draft, value: valueOf(field), served: servedValue(field), facts: field.facts };
    store(keyOf(field), isChanged(field) ? draft : undefined);
  });
}
