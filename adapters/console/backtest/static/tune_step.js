// Step 4: the cheapest numbers for one runbook that keep the wait under the limit.

import { clearProblems, control, listing, saveButton } from "../controls.js";
import { button, fill, html, offer } from "../dom.js";
import { tell } from "../notice.js";
import { answer } from "../requests.js";
import { title } from "../words.js";
import { figures, toneOf, verdict } from "./parts.js";
import { MAX_RUNBOOKS } from "./work.js";

export function tuneStep(work) {
  const { state } = work;
  const content = html("div.stack");
  const result = answer(content);
  const chosen = () =>
    state.runbooks.find(({ name }) => name === state.toTune) ?? state.runbooks[state.editing];
  const keyNow = () =>
    JSON.stringify([
      work.fitKey(),
      chosen(),
      state.max_wait,
      state.max_consumers,
      state.start_consumers,
    ]);
  work.tuned = () => (state.tuned?.key === keyNow() ? work.namedApart(state.tuned.reply) : null);

  const which = html("select", {
    onchange() {
      state.toTune = which.value;
      work.changed();
    },
  });
  const fields = [
    work.field("max_wait", "Limit on the wait", "such as 30s"),
    work.field("max_consumers", "Raise the maximum to", "never"),
  ];
  const onsubmit = (event) => {
    event.preventDefault();
    if (result.element.ariaBusy !== "true") start();
  };
  const form = html(
    "form.card",
    { onsubmit },
    control("runbook", "Runbook to tune", which),
    html(
      "div.settings",
      fields.map((it) => it.element),
    ),
    html(
      "p.muted",
      "It looks for the numbers that need the fewest consumers and still keep the wait under the limit, at 80% to 120% of the recorded traffic, wherever the slider stands. A day of rows takes about a minute. For alert rules, it finds each threshold and delay from what was recorded.",
    ),
    html("div.buttons", html("button.primary", "Tune")),
  );
  const beside = html("div.beside", form, result.element);
  const none = verdict(
    "plain",
    "There is no runbook to tune yet.",
    null,
    button(".primary", "Add one", () => work.go("runbooks")),
  );
  const element = html("div", none, beside);
  let seen = null;

  function draw({ met, verdict: words, tuned, report, table, columns, key, ...said }) {
    function tryIt() {
      const isThere = state.runbooks.some(({ text }) => text === tuned.text);
      if (isThere || work.addRunbook(tuned)) return work.go("runbooks");
      tell("There is no room for it.", `Remove one of your ${MAX_RUNBOOKS} runbooks first.`);
    }
    fill(
      content,
      verdict(
        toneOf(met),
        words,
        null,
        tuned && button(".primary", "Backtest it beside yours", tryIt),
      ),
      html(
        "section.card",
        listing(said.changes_title, said.changes),
        listing("What would meet the limit", said.remedies),
        html(
          "div.buttons",
          tuned && saveButton(tuned.file, tuned.text),
          saveButton(report.file, report.text),
        ),
      ),
      html(
        "section.card",
        html("h3", said.table_title ?? "Cost against wait"),
        figures(columns.map(title), table),
        html("small", key),
        listing("Read with care", said.warnings),
      ),
      html(
        "div.buttons",
        button(".primary", "Next: take it away", () => work.go("take")),
      ),
    );
  }

  function start() {
    clearProblems(element);
    state.toTune = chosen().name;
    const key = (seen = keyNow());
    const request = { runbook: { ...chosen() }, max_consumers: state.max_consumers };
    state.tuning = key;
    work.changed();
    const job = (signal, progress) =>
      work.onSite("tune", request, signal, progress).finally(() => {
        // Leaving the page ends the request too, and then it is started again on return.
        setTimeout(() => {
          if (result.element.ariaBusy === "true") return;
          state.tuning = null;
          work.changed();
        }, 500);
      });
    const show = (reply) => {
      state.tuned = { key, reply };
      work.changed();
      draw(work.namedApart(reply));
    };
    result.element.hidden = false;
    work.ask(result, job, show, { waiting: "Tuning…" });
  }

  /** A result, or a search under way, is only for the inputs that it started from. */
  function check() {
    if (seen === (seen = keyNow())) return;
    result.element.hidden = !state.tuned;
    if (work.tuned()) result.settle();
    else result.outdate("Out of date: something has changed. Tune again.");
  }

  return {
    element,
    check,
    enter() {
      if (state.tuned) draw(work.namedApart(state.tuned.reply));
      [none.hidden, beside.hidden] = [Boolean(chosen()), !chosen()];
      fields.forEach((it) => it.show());
      offer(
        which,
        state.runbooks.map(({ name }) => name),
        chosen()?.name,
      );
      const wasInterrupted = state.tuning === keyNow() && !work.tuned();
      if (wasInterrupted && result.element.ariaBusy !== "true") start();
    },
  };
}
