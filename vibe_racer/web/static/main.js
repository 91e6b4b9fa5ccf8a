import { colourDiff, watchFolding } from "./diff.js";
import { watchComments } from "./comments.js";
import { restoreDrafts } from "./drafts.js";
import { watchForms } from "./forms.js";
import { watchKeys } from "./keys.js";
import { followBoard, followTask } from "./live.js";
import { root, showLastMessage } from "./shared.js";

localStorage.setItem("root", root);
showLastMessage();
restoreDrafts();
watchForms();
watchKeys();
if (document.getElementById("board")) followBoard();
if (document.getElementById("task")) {
  watchComments();
  watchFolding();
  followTask();
  colourDiff();
}
