// For a recording of several groups: all of them, worst first, and the way to each one's backtest.

import { afterPause, clearProblems, control, download, textInput } from "../controls.js";
import { button, html } from "../dom.js";
import { answer } from "../requests.js";
import { number } from "../words.js";

const USUAL_LIMIT = "60s";

export function fleetStep(work) {
  const { state } = work;
  const host = html("div");
  const view = host.attachShadow({ mode: "open" });
  const search = textInput("a name or a status", filter);
  const count = html("small", { role: "status" });
  const result = answer(html("section.card", host));
  const soon = afterPause(ask);
  const edited = () => {
    result.outdate();
    soon(700);
  };
  const fields = [
    work.field("max_wait", "Limit on the wait", USUAL_LIMIT, null, edited),
    work.field("traffic", "× recorded traffic", "1", null, edited),
  ];
  const element = html(
    "div.stack",
    html(
      "section.card.fleet-settings",
      fields.map((it) => it.element),
      html("div", control("search", "Find a group", search), count),
      button("", "Get the report", save),
    ),
    result.element,
  );
  let [drawn, leftBy] = [null, null];

  function scan(report) {
    const { max_wait, traffic } = state;
    const bodyOf = (recording) => ({ recording, max_wait, traffic, report });
    return async (signal, progress) => {
      await work.recording.settled();
      return work.recording.job("pipeline/scan", bodyOf, signal, progress);
    };
  }

  const chosenStatus = () => view.querySelector(".show :checked")?.value;

  function filter() {
    const [wanted, rows] = [search.value.trim().toLowerCase(), [...view.querySelectorAll(".row")]];
    const fits = (part) => part.textContent.toLowerCase().includes(wanted);
    for (const row of rows)
      row.hidden = ![...row.querySelectorAll("summary > :is(b, .status)")].some(fits);
    const status = chosenStatus();
    const shown = rows.filter((row) => !row.hidden && (!status || row.dataset.status === status));
    count.textContent =
      wanted || status ? `${number(shown.length)} of ${number(rows.length)} groups` : "";
  }

  function draw({ view: markup }) {
    // It is the report's own template, which escapes every name, and the page runs no inline script.
    const status = chosenStatus();
    if (markup !== drawn) view.innerHTML = drawn = markup;
    for (const it of view.querySelectorAll(".show input")) it.checked ||= it.value === status;
    filter();
    // Whoever comes back from a group's backtest goes on from its row.
    leftBy?.focus();
    leftBy = null;
  }

  function ask() {
    soon.cancel();
    clearProblems(element);
    work.ask(result, scan(false), draw, { waiting: "Scanning…" });
  }

  function save() {
    const keep = ({ file, text }) => {
      download(file, text);
      ask();
    };
    soon.cancel();
    work.ask(result, scan(true), keep, { waiting: "Making the report…" });
  }

  view.addEventListener("change", filter);
  view.addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    leftBy = target;
    state.recording.group = target.value;
    Object.assign(state, { part: 0, max_wait: state.max_wait || USUAL_LIMIT });
    work.changed();
    work.recording.read();
    work.go("runbooks");
  });

  return {
    element,
    enter() {
      fields.forEach((it) => it.show());
      ask();
    },
    leave() {
      soon.cancel();
      result.outdate();
    },
  };
}
