// Keeping the board and a task's page current. A hidden tab asks nothing.

import { commentCount, listRenewer } from "./comments.js";
import { typedNote } from "./forms.js";
import { all, byId, isTyping, root } from "./shared.js";

const GUARD_MILLISECONDS = 2000;
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const shownAgain = () => new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));

async function poll(milliseconds, address, update) {
  for (;;) {
    await pause(milliseconds);
    if (document.hidden) await shownAgain();
    const response = await fetch(address()).catch(() => null);
    const news = response?.ok && (await response.json().catch(() => null));
    byId("offline").textContent = response?.status === 401 ? "Logged out" : "Not updating";
    byId("offline").hidden = Boolean(news);
    if (news) update(news);
  }
}

function countInTitle() {
  const count = all("#needs-you .row").length;
  document.title = count ? `(${count}) Pit wall` : "Pit wall";
}

export function followBoard() {
  const board = byId("board");
  let shown;
  countInTitle();
  poll(2500, () => `${root}/pulse`, ({ html }) => {
    if (html === shown) return;
    shown = html;
    const folds = all(".group", board).map((group) => [group.id, group.open]);
    const focused = document.activeElement;
    const focusedGroup = focused.closest(".group")?.id;
    board.innerHTML = html;
    for (const [id, isOpen] of folds) byId(id)?.toggleAttribute("open", isOpen);
    const again = all(".row", board).find((row) => row.href === focused.href);
    if (focusedGroup) (again ?? byId(focusedGroup)?.querySelector("summary"))?.focus({ preventScroll: true });
    countInTitle();
  });
}

function fillTimes() {
  for (const time of all("#activity time:empty")) {
    const date = new Date(time.dataset.at * 1000);
    time.textContent = date.toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
    time.title = date.toLocaleString();
  }
}

function addActivity(log, { events, end }) {
  const follows = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  log.insertAdjacentHTML("beforeend", events);
  log.dataset.end = end;
  fillTimes();
  if (!follows) return;
  while (log.childElementCount > 1000) log.firstElementChild.remove();
  log.scrollTop = log.scrollHeight;
}

/** After the page has renewed itself, a click that was meant for the last button must not press the next. */
async function guardButtons() {
  const wasRenewed = sessionStorage.getItem("renewed");
  sessionStorage.removeItem("renewed");
  if (!wasRenewed || !("deciding" in byId("task").dataset)) return;
  const buttons = all("#decision > .buttons > button");
  for (const button of buttons) button.disabled = true;
  await pause(GUARD_MILLISECONDS);
  for (const button of buttons) button.disabled = false;
}

export function followTask() {
  const task = byId("task").dataset;
  const log = byId("activity");
  let head;
  let renewList;
  guardButtons();
  fillTimes();
  if (log) log.scrollTop = log.scrollHeight;
  byId("outdated").querySelector("button").onclick = () => location.reload();
  const address = () => {
    renewList = listRenewer();
    return `${task.address}/pulse${log ? `?from=${log.dataset.end}` : ""}`;
  };
  poll("moving" in task ? 1000 : 2500, address, (news) => {
    if (log) addActivity(log, news);
    if (byId("decision")?.ariaBusy === "true") return;
    renewList(news.comments);
    if (news.mark === task.mark) {
      if (news.head !== head && !byId("head").contains(document.activeElement)) byId("head").innerHTML = head = news.head;
      byId("reason").innerHTML = news.reason;
      return;
    }
    // What a person is reading, or is about to approve, never changes under their eyes.
    const isOnlyWatching = log && !("deciding" in task) && !isTyping() && !document.querySelector("dialog[open]");
    const wasAboutToSteer = typedNote() || (news.is_deciding && commentCount());
    if (!isOnlyWatching || wasAboutToSteer) return void (byId("outdated").hidden = false);
    const said = byId("said");
    if (!said.hidden && !said.matches(".good")) {
      sessionStorage.setItem("said", JSON.stringify({ text: said.querySelector("p").textContent, tone: said.classList[1] }));
    }
    sessionStorage.setItem("renewed", "yes");
    location.reload();
  });
}
