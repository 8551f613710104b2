// What was really happening, once the shift is over.

import { chart, TONES } from "../chart.js";
import { html } from "../dom.js";
import { number, percent } from "../words.js";

function plot(title, timeline, series, more = {}) {
  const drawn = chart({ height: 130 });
  const formatX = (minute) => timeline.time[Math.round(minute)]?.slice(0, 5) ?? "";
  drawn.draw({ title, x: timeline.time.map((_, minute) => minute), formatX, series, ...more });
  return drawn.element;
}

/** Each of `lanes` is {truth, name, tone}. */
export function unservedChart(lanes) {
  const series = lanes.map(({ truth: { timeline }, name, tone }) => ({
    name,
    tone,
    values: timeline.timed_out.map((late, at) => late + (1 - late) * timeline.failed[at]),
  }));
  const { timeline } = lanes[0].truth;
  return plot("Payments that fail or time out", timeline, series, { format: percent, top: 1 });
}

export function truthOf(truth) {
  const { causes, timeline, verdict } = truth;
  const waits = Object.entries(timeline.services).map(([name, { wait_s }], place) => ({
    name,
    values: wait_s,
    tone: TONES[place],
  }));
  const plan = verdict.oracle_plan.map(({ time, action, target, value }) =>
    html("li", `${time} `, html("code", `${action} ${target} ${value}`)),
  );
  return html(
    "section.card.truth",
    html("h2", "Verdict"),
    causes.map(({ cause, kind, service, began, behind_it: behind }) =>
      html(
        "p",
        html("strong", cause),
        `${kind && ` (${kind})`} at ${service}, from ${began}${behind && `: ${behind}`}`,
      ),
    ),
    html("p.muted", plan.length ? "What the oracle did:" : "The oracle did nothing."),
    html("ul", plan),
    unservedChart([{ truth, tone: "bad" }]),
    plot("The oldest message's wait", timeline, waits, { format: (s) => `${number(s)} s` }),
  );
}
