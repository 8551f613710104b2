// The pipeline's charts, for one player or for two.

import { chart, chartGroup } from "../chart.js";
import { html } from "../dom.js";
import { duration, fixed } from "../words.js";
import { INCIDENTS, incidentsAt, perSecond } from "./gauges.js";

function incidentSpans(frames) {
  const spans = [];
  frames.forEach((_, step) => {
    for (const kind of incidentsAt(frames, step)) {
      const going = spans.find((span) => span.kind === kind && span.to === step - 1);
      if (going) going.to = step;
      else spans.push({ kind, tone: INCIDENTS[kind][1], from: step - 1, to: step });
    }
  });
  return spans;
}

/** `reach(step)` is the last step on the axis, once the episode has come to `step`. */
export function pipelineCharts(reach, onPick) {
  const group = chartGroup();
  const plots = [130, 110, 64, 100].map((height) => chart({ height, group }));
  const [wait, traffic, size, profit] = plots;

  /** Each player is `{frames, tone, name}`. */
  function draw(players, cursor) {
    const [{ frames }] = players;
    const alone = players.length === 1;
    const spans = incidentSpans(frames);
    const whole = [0, reach(frames.length - 1)];
    const shared = { whole, cursor, onPick, spans, bare: true, format: fixed };
    const lineOf = (read, more) => (player) => ({
      values: player.frames.map(({ observation, panel }) => read(observation, panel)),
      tone: player.tone,
      end: "dot",
      ...more,
    });
    const rate = (signal, more) => lineOf((seen) => perSecond(seen, signal(seen)), more);
    wait.draw({
      ...shared,
      title: "Wait in the queue, seconds",
      format: duration,
      spans: spans.map((span) => ({ ...span, label: INCIDENTS[span.kind][0] })),
      series: players.map((each) => lineOf((seen) => seen.wait_s, { name: each.name })(each)),
      limits: [{ at: frames[0].observation.patience_s, tone: "bad", label: "Half give up" }],
    });
    const flows = [
      rate((seen) => seen.load, { name: "Arriving", tone: "ink" }),
      rate((seen) => seen.load * seen.repeats, { name: "Repeats", tone: "bad" }),
      rate((seen) => seen.produced, { name: "Let in", dashed: true }),
      rate((seen) => seen.consumed, { name: "Handled", tone: "second" }),
    ];
    traffic.draw({
      ...shared,
      title: alone ? "Payments a second" : "Arriving a second, with repeats",
      series: alone ? flows.map((flow) => flow(players[0])) : players.map(rate((it) => it.load)),
    });
    size.draw({
      ...shared,
      title: "Consumers",
      integers: true,
      top: frames[0].observation.partitions + 1,
      series: players.map(lineOf((seen) => seen.consumers, { shape: "steps" })),
    });
    const untended = { name: "Doing nothing", tone: "plain", dashed: true };
    profit.draw({
      ...shared,
      title: "Profit so far, in fees",
      bare: false,
      series: [
        lineOf((_, panel) => panel.untended_profit, untended)(players[0]),
        ...players.map(lineOf((_, panel) => panel.profit, alone && { name: "You" })),
      ],
    });
  }

  const figures = plots.map((each) => each.element);
  return { element: html("div.charts", figures, group.controls), draw };
}
