// Step 3: each runbook against what really happened. A first look is drawn at once, and then the
// verdict and the intervals, which take many runs.

import { TONES, chart, chartGroup } from "../chart.js";
import { afterPause, clearProblems, control, listing } from "../controls.js";
import { button, fill, html, offer } from "../dom.js";
import { answer } from "../requests.js";
import { number } from "../words.js";
import { figures, lagLine, toneOf, verdict } from "./parts.js";
import { runbookEditor } from "./runbook_editor.js";

const ROW_NOTES = { recorded: "what happened", replayed: "the model, with the recorded sizes" };
const KEEPS = new Map([
  [true, "under the limit"],
  [null, "may pass the limit"],
  [false, "over the limit"],
]);
const PARTITION_TONES = ["ink", TONES[4], TONES[3], "plain"];
const MOST_PAGES_NAMED = 4;

const toneAt = ({ tab }) => TONES[tab] ?? "plain";

function timeCharts() {
  const group = chartGroup();
  const [wait, lag, parts, consumers, traffic] = [140, 140, 100, 80, 100].map((height) =>
    chart({ height, group }),
  );
  const note = html("p.muted.look", { role: "status" });
  const element = html(
    "section.card",
    html("header", html("div", html("h3", "Over time"), note), group.controls),
    html(
      "div.charts",
      [wait, lag, parts, consumers, traffic].map((it) => it.element),
    ),
  );

  function draw({ x, zone, start, limit, recorded, runbooks, partitions, offered, conclusions }) {
    const rows = [recorded, ...runbooks];
    const tone = (at) => (at ? toneAt(rows[at]) : "ink");
    const lines = (key, shape) =>
      rows.map((row, at) => ({ name: row.name, values: row[key], tone: tone(at), shape }));
    const pages = rows.flatMap((row, at) => row.pages.map((it) => ({ ...it, tone: tone(at) })));
    const named = pages.length <= MOST_PAGES_NAMED;
    // A last value would pass for the result.
    const shared = { bare: true, x, zone, peaks: true };
    wait.draw({
      title: "Wait, in seconds",
      ...shared,
      series: lines("wait"),
      limits: limit ? [{ at: limit, label: `limit, ${number(limit)} s` }] : [],
      marks: pages.map((it) => ({
        at: start + it.at,
        tone: it.tone,
        label: named ? (it.false ? "false page" : "page") : undefined,
      })),
    });
    const lags = rows.map((row, at) => lagLine(row, row.name, tone(at)));
    lag.draw({ title: "Lag, in messages", ...shared, series: lags });
    parts.element.hidden = !partitions.length;
    if (partitions.length) {
      const series = partitions.map((it, at) => ({ ...it, tone: PARTITION_TONES[at] }));
      parts.draw({ title: "Recorded lag by partition", ...shared, series });
    }
    const sizes = lines("consumers", "steps");
    consumers.draw({ title: "Consumers", ...shared, integers: true, series: sizes });
    traffic.draw({
      title: "Messages a second",
      ...shared,
      bare: false,
      series: [{ values: offered, tone: "plain" }],
    });
    element.dataset.look = conclusions ? "complete" : "first";
    const waits = runbooks.map((it) => `${it.name} ${it.longest_wait}`).join(", ");
    fill(
      note,
      conclusions
        ? `Each line is a typical run, and a band is its interval.${pages.length ? " Upright lines are pages." : ""}`
        : [
            html("b", "First look, from one run and with no intervals."),
            waits && ` Longest waits: ${waits}.`,
          ],
    );
  }
  return { element, draw };
}

function tableOf({ columns, table, key, check, alerts, paging, warnings }, runbooks) {
  const first = table.length - runbooks.length;
  const rows = table.map(({ name, cells, keeps, doubted }, at) => [
    [
      html("b", { "data-tone": at < first ? "ink" : toneAt(runbooks[at - first]) }, name),
      at < first
        ? html("small", ROW_NOTES[name])
        : KEEPS.has(keeps) &&
          html(
            "small",
            html("span", { "data-tone": toneOf(keeps) }, doubted ? "no verdict" : KEEPS.get(keeps)),
          ),
    ],
    ...cells.map(([value, interval]) => [value, " ", interval && html("small", interval)]),
  ]);
  return {
    table: html(
      "section.card",
      figures(columns, rows),
      html("small", `Every row but the recorded one is simulated. ${key}`),
      alerts && [
        html("h3", "Alerts"),
        figures(alerts.columns, alerts.table),
        html("small", alerts.key),
      ],
    ),
    notes: html(
      "section.card",
      listing("Pages", paging),
      listing("Read with care", [...warnings, check]),
    ),
  };
}

function headline({ verdict: words, table, alerts }, runbooks) {
  if (!runbooks.length && alerts) return verdict("plain", words);
  if (!runbooks.length) return verdict("plain", "Add a runbook to see what it would have done.");
  const kept = table.slice(-runbooks.length).map((row) => row.keeps);
  if (kept[0] === undefined)
    return verdict("plain", words, "Give a limit on the wait, to see which keep to it.");
  return verdict(toneOf(kept.includes(true) || (kept.includes(null) ? null : false)), words);
}

export function runbooksStep(work) {
  const { state } = work;
  const [top, table, notes] = [html("div"), html("div"), html("div")];
  const charts = timeCharts();
  const conclusions = answer(top);
  const lines = answer(charts.element);
  const details = answer(html("div.stack", table, notes));
  const soon = afterPause(ask);

  function edited(isTyping) {
    conclusions.outdate("Out of date: working it out again…");
    [lines, details].forEach((part) => part.outdate(""));
    work.changed();
    soon(isTyping ? 250 : 0);
  }

  const typed = () => {
    slider.value = state.traffic;
    edited(true);
  };
  const traffic = work.field("traffic", "× recorded", "1", null, typed);
  const slider = html("input", {
    type: "range",
    min: 0.25,
    max: 4,
    step: 0.05,
    oninput() {
      state.traffic = slider.value;
      traffic.show();
      edited(true);
    },
  });
  const fields = [
    traffic,
    work.field("max_wait", "Limit on the wait", "such as 30s", null, typed),
    work.field("start_consumers", "Starting size", "as recorded", null, typed),
  ];
  const part = html("select", {
    onchange() {
      state.part = Number(part.value);
      edited();
    },
  });
  const partControl = Object.assign(control("part", "Recording", part), { hidden: true });
  const least = work.field("min_consumers", "Its fewest consumers", "1", null, typed);
  const planner = html("input", {
    type: "checkbox",
    onchange() {
      state.planner = planner.checked;
      least.element.hidden = !state.planner;
      edited();
    },
  });
  const plannerCard = html(
    "section.card",
    html(
      "label.tick",
      planner,
      html(
        "span",
        html("b", "Add AEPO's planner"),
        html(
          "small",
          "It sizes the group as the live advisor would, seeing only the past. It is slower to simulate.",
        ),
      ),
    ),
    least.element,
  );
  const runbooks = runbookEditor(work, edited);
  const side = html(
    "div.stack",
    html(
      "section.card",
      partControl,
      html("div.traffic", control("slider", "Traffic", slider), traffic.element),
      html("div.settings", fields[1].element, fields[2].element),
    ),
    runbooks.element,
    plannerCard,
  );
  const onward = html(
    "div.buttons",
    button(".primary", "Next: tune the numbers", () => work.go("tune")),
    button("", "Take it away", () => work.go("take")),
  );
  const results = html("div.stack", conclusions.element, lines.element, details.element, onward);
  const element = html("div.beside.trying", side, results);

  function draw(reply) {
    lines.settle();
    lines.element.hidden = false;
    charts.draw(reply);
    partControl.hidden = reply.parts.length < 2;
    offer(
      part,
      reply.parts.map((name, at) => [at, name]),
      reply.part,
    );
    if (!reply.conclusions) return;
    details.settle();
    const drawn = tableOf(reply.conclusions, reply.runbooks);
    fill(top, headline(reply.conclusions, reply.runbooks));
    fill(table, drawn.table);
    fill(notes, drawn.notes);
  }

  function ask() {
    soon.cancel();
    clearProblems(element);
    [lines, details].forEach((part) => part.outdate(""));
    async function compare(signal, progress) {
      runbooks.offer((await work.fit(signal, progress)).starters);
      const question = work.question();
      const first = await work.onSite(
        "compare",
        { ...question, first_look: true },
        signal,
        progress,
      );
      if (first.conclusions || signal.aborted) return first;
      draw(first);
      return work.onSite("compare", question, signal, progress);
    }
    work.ask(conclusions, compare, draw, { waiting: "Simulating…" });
  }

  lines.element.hidden = true;
  return {
    element,
    enter() {
      [...fields, least].forEach((it) => it.show());
      [planner.checked, least.element.hidden] = [state.planner, !state.planner];
      slider.value = state.traffic;
      runbooks.show();
      ask();
    },
    leave() {
      soon.cancel();
      conclusions.outdate();
    },
  };
}
