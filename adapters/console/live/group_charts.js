// One group's recent past, and the forecast of its lag.

import { chart, chartGroup } from "../chart.js";
import { html } from "../dom.js";
import { duration, fixed, localZone } from "../words.js";
import { secondsOf } from "./standing.js";

function forecastSeries({ time, lag, forecast }) {
  const [now, [low, high]] = [secondsOf(time), forecast.interval];
  return {
    name: `In ${duration(forecast.horizon_s)}`,
    tone: "warn",
    dashed: true,
    x: [now, now + forecast.horizon_s],
    values: [lag, forecast.lag],
    low: [lag, low],
    high: [lag, high],
  };
}

export function groupCharts() {
  const group = chartGroup();
  const plots = [150, 100, 100, 110].map((height) => chart({ height, group }));
  const [lag, wait, rates, size] = plots;

  function draw(line) {
    const { history, incidents } = line;
    const x = history.time.map(secondsOf);
    const spans = incidents.map(({ opened, closed }) => ({
      from: secondsOf(opened),
      to: secondsOf(closed ?? line.time),
      tone: "bad",
    }));
    const shared = { x, zone: localZone(), spans, bare: true, format: fixed };
    const ahead = line.forecast && !line.stale ? [forecastSeries(line)] : [];
    const past = (column, more) => ({
      values: history[column],
      ended: line.stale || history[column].at(-1) === null,
      ...more,
    });
    lag.draw({
      ...shared,
      title: "Lag, messages",
      spans: spans.map((span) => ({ ...span, label: "Incident" })),
      series: [past("lag", { name: "Read", end: "dot" }), ...ahead],
    });
    wait.draw({
      ...shared,
      title: "Wait of the oldest message",
      format: duration,
      series: [past("wait_s")],
      limits: [{ at: line.max_wait_s, label: "Limit" }],
    });
    rates.draw({
      ...shared,
      title: "Messages a second",
      series: [
        past("produced_per_s", { name: "Produced" }),
        past("consumed_per_s", { name: "Consumed", tone: "second" }),
      ],
    });
    size.draw({
      ...shared,
      title: "Consumers",
      bare: false,
      integers: true,
      series: [
        past("consumers", { name: "Running", shape: "steps" }),
        past("advised", { name: "Advised", shape: "steps", dashed: true, tone: "second" }),
      ],
    });
  }

  const figures = plots.map(({ element }) => element);
  return {
    element: html("div.charts", figures, group.controls),
    draw,
    reset: () => group.show(null),
  };
}
