// Folding a diff's files, and fetching their colours.

import { all, byId, root } from "./shared.js";

const LINES_AT_ONCE = 1500;
const FILES_AT_ONCE = 60;

export function watchFolding() {
  // A file is laid out only when it comes into view. Until then, this keeps the page's length about right.
  for (const code of all(".code")) code.style.containIntrinsicHeight = `auto ${code.childElementCount}lh`;
  byId("fold")?.addEventListener("click", ({ target: button }) => {
    const opens = !byId("diff").querySelector(".file[open]");
    for (const file of all("#diff .file")) file.open = opens;
    button.textContent = opens ? "Fold all" : "Unfold all";
  });
  // Folding a long file from its pinned heading would leave the reader far below it.
  for (const file of all(".file")) {
    file.addEventListener("toggle", () => {
      if (!file.open && file.contains(document.activeElement)) file.scrollIntoView({ block: "nearest" });
    });
  }
}

export async function colourDiff() {
  const waiting = all("[data-colour]");
  while (waiting.length) {
    const batch = [];
    for (let lines = 0; waiting.length && lines < LINES_AT_ONCE && batch.length < FILES_AT_ONCE; ) {
      lines += waiting[0].childElementCount;
      batch.push(waiting.shift());
    }
    const keys = new URLSearchParams(batch.map((code) => ["key", code.dataset.colour]));
    const coloured = await (await fetch(`${root}/colours?${keys}`)).json();
    for (const code of batch) {
      const cells = all(":scope > div > code", code);
      coloured[code.dataset.colour]?.forEach((html, index) => (cells[index].innerHTML = html));
      delete code.dataset.colour;
    }
  }
}
