// The console's one chart, on uPlot.
//
//   const group = chartGroup();             // one cursor and one zoom; place `group.controls`
//   const lag = chart({ height: 160, group });
//   lag.draw({ title: "Lag", x: seconds, zone: "Asia/Kolkata", series: [{ name, values }] });
//
// `draw` takes:
//   title, series   A series is {values, name, tone, shape, dashed, low, high, x, end}. A null
//                   value is a gap. `shape` is "line", "steps", "dots" or "bars". `low` and `high`
//                   draw an interval. `x` is its own, if it has other times. `end` is "dot" or
//                   "cross". A tone is first to fifth, good, warn, bad, plain or ink.
//                   One that has `ended` shows no last value, which would pass for a present one.
//   x, zone         Rising seconds since 1970, and a zone's name or offset. With no zone, `x` is
//                   plain numbers that `formatX` writes. With no `x`, it counts steps from 0.
//   whole           [from, to], if the axis is to be longer than the data
//   format, top     How a value is written, and a fixed top for the axis
//   integers        Whether the axis marks only whole numbers
//   limits          [{at, label, tone}]: level lines
//   spans, marks    [{from, to, label, tone}] and [{at, label, tone}]: stretches and moments
//   ranges          [{at, low, high, tone}]: upright bars
//   cursor, onPick  A place that stays marked, and what to call when the user picks another
//   bare            Leaves out the labels of the x axis, for a chart that stands on another

import { chartGroup } from "./chart_group.js";
import { KEYS_HELP, followKey, followPointer } from "./chart_input.js";
import { FONT, paintBehind, paintInFront, palette } from "./chart_marks.js";
import { fill, html } from "./dom.js";
import uPlot from "./vendor/uplot/uPlot.esm.js";
import { clock, compact, moment, number, zoneName } from "./words.js";

export { chartGroup };

export const TONES = ["first", "second", "third", "fourth", "fifth"];
const AXIS_WIDTH = 46;
const FEWEST_POINTS_IN_VIEW = 4;
const DAY = 86_400;
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power));
const darkness = matchMedia("(prefers-color-scheme: dark)");

const columnsOf = ({ values, low, high }) => (low && high ? [values, high, low] : [values]);

/** uPlot's table: the shared x, and then each series followed by its interval's two edges. */
function tableOf({ x, series }) {
  const longest = Math.max(0, ...series.map(({ values }) => values.length));
  const shared = x ?? Array.from({ length: longest }, (_, step) => step);
  if (!series.some((each) => each.x)) return [shared, ...series.flatMap(columnsOf)];
  return uPlot.join(series.map((each) => [each.x ?? shared, ...columnsOf(each)]));
}

function seriesOptions({ tone, shape = "line", dashed, low, high }, colour) {
  const stroke = colour(tone);
  const paths = {
    line: uPlot.paths.linear(),
    steps: uPlot.paths.stepped({ align: 1 }),
    bars: uPlot.paths.bars({ align: -1, size: [0.85] }),
    dots: () => null,
  }[shape];
  const main = {
    stroke,
    paths,
    width: shape === "bars" ? 0 : 1.75,
    dash: dashed ? [6 * devicePixelRatio, 4 * devicePixelRatio] : undefined,
    fill: shape === "bars" ? colour(tone, 0.75) : undefined,
    points: { show: shape === "dots", size: 4, width: 0, fill: stroke },
  };
  const edge = { stroke: "transparent", paths, points: { show: false } };
  return low && high ? [main, edge, { ...edge }] : [main];
}

/** Each series' column in the table. */
function placesOf(series) {
  let next = 1;
  return series.map((each) => (next += columnsOf(each).length) - columnsOf(each).length);
}

function heightOf({ top, limits = [], ranges = [] }, least, most) {
  const highs = [...limits.map(({ at }) => at * 1.12), ...ranges.map(({ high }) => high)];
  const low = Math.min(0, least ?? 0);
  const high = top ?? Math.max(0, most ?? 0, ...highs) * 1.05;
  return [low * 1.05, high || (low ? 0 : 1)];
}

function timeTicks(ticks, step, zone) {
  const day = (at) => clock(at, zone, { month: "short", day: "numeric" });
  const time = { hour: "2-digit", minute: "2-digit", second: step < 60 ? "2-digit" : undefined };
  return ticks.map((at, place) => {
    if (step >= DAY) return day(at);
    const isNewDay = !place || day(at) !== day(ticks[place - 1]);
    return clock(at, zone, time) + (isNewDay ? `\n${day(at)}` : "");
  });
}

const placeInWords = ({ zone, formatX }, at) =>
  zone ? moment(at, zone) : (formatX?.(at) ?? `step ${number(at)}`);

/** What a person who can't see the chart is told. */
function inWords(spec, table) {
  const { title, series, limits = [], spans = [], format = number } = spec;
  const lines = placesOf(series).map((place, index) => {
    const values = table[place];
    let [peak, last] = [-1, -1];
    for (let row = 0; row < values.length; row++) {
      if (values[row] === null || values[row] === undefined) continue;
      if (peak < 0 || values[row] > values[peak]) peak = row;
      last = row;
    }
    const name = series[index].name ?? "It";
    if (peak < 0) return `${name} has no values`;
    const when = placeInWords(spec, table[0][peak]);
    return `${name} peaks at ${format(values[peak])} (${when}) and ends at ${format(values[last])}`;
  });
  const levels = limits.flatMap(({ label, at }) => (label ? `${label}: ${format(at)}` : []));
  const marked = [...new Set(spans.flatMap(({ label }) => label || []))].join(", ");
  return [title, ...lines, ...levels, ...(marked ? [`Marked: ${marked}`] : [])].join(". ") + ".";
}

/** A chart given no `group` has its own, and carries the zoom buttons itself. */
export function chart({ height = 160, group: shared } = {}) {
  const group = shared ?? chartGroup();
  const [heading, readings] = [html("span"), html("span.readings")];
  const frame = html("div.plot", {
    tabindex: 0,
    role: "img",
    "aria-description": KEYS_HELP,
    style: `height: ${height}px`,
    onkeydown(event) {
      readings.ariaLive = "polite";
      if (!plot || !followKey(event, plot, group, group.pointed ?? spec.cursor, pick)) return;
      event.preventDefault();
      event.stopPropagation();
    },
    onblur() {
      readings.ariaLive = null;
      group.point(null);
    },
  });
  const caption = html("figcaption", heading, readings, !shared && group.controls);
  const element = html("figure.chart", caption, frame);
  let [spec, table, plot, built, width] = [null, null, null, null, 0];

  function pick(near) {
    const at = table[0][plot.valToIdx(near)];
    if (at === undefined) return;
    group.point(spec.onPick ? null : at);
    spec.onPick?.(at);
  }

  function read() {
    const { series, format = number } = spec;
    const at = group.pointed ?? spec.cursor;
    const row = plot && at !== undefined ? plot.valToIdx(at) : null;
    const known = (value) => value !== null && value !== undefined;
    const reading = (place, index) => {
      const { name, tone = "first", low, high, shape, dashed, x } = series[index];
      const values = table[place];
      // A series with times of its own has holes at the others' times, which are not gaps.
      const isHole = row !== null && values[row] === undefined && (x ?? spec.x)?.at(-1) > at;
      let own = row ?? (series[index].ended ? -1 : values.findLastIndex(known));
      const isPeak = row === null && spec.peaks;
      if (isPeak) own = values.reduce((best, it, at) => (it > (values[best] ?? -1) ? at : best), 0);
      while (isHole && own > 0 && values[own] === undefined) own--;
      const edges = low && high && [table[place + 2][own], table[place + 1][own]];
      return html(
        "b",
        { "data-tone": tone, "data-shape": name && (dashed ? "dashed" : (shape ?? "line")) },
        name && `${name} `,
        isPeak && "peak ",
        known(values[own]) ? format(values[own]) : "–",
        edges?.every(known) && html("small", ` (${edges.map((end) => format(end)).join(" to ")})`),
      );
    };
    const where = group.pointed !== null && known(table[0][row]) && table[0][row];
    // Beside a whole incident, a bare number would be taken for its peak or its mean.
    const isEnd = row === null && spec.zone && !series.some((each) => each.x);
    fill(
      readings,
      where === false ? isEnd && html("small", "last") : html("small", placeInWords(spec, where)),
      placesOf(series).map(reading),
    );
  }

  function point() {
    const row = plot && group.pointed !== null ? plot.valToIdx(group.pointed) : -1;
    const left = row < 0 ? -10 : plot.valToPos(table[0][row], "x");
    plot?.setCursor({ left: left <= plot.over.clientWidth + 1 ? left : -10, top: 0 }, false);
    read();
  }

  function rescale() {
    const [min, max] = group.view();
    frame.toggleAttribute("data-zoomed", group.zoomed !== null);
    plot?.batch(() => plot.setScale("x", { min, max }));
    point();
  }

  function options(colour, headroom) {
    const { zone, bare, series, integers } = spec;
    const axis = { font: FONT, stroke: colour("muted"), ticks: { show: false }, gap: 4 };
    const deaf = ["mousedown", "mouseup", "click", "dblclick", "mousemove", "mouseleave"];
    return {
      width,
      height,
      padding: [headroom, zone ? 20 : 14, bare ? 6 : 0, 0],
      legend: { show: false },
      cursor: {
        y: false,
        points: { show: false },
        bind: Object.fromEntries(deaf.map((name) => [name, () => null])),
      },
      tzDate: zone && ((at) => uPlot.tzDate(new Date(at * 1000), zoneName(zone))),
      scales: {
        x: { time: Boolean(zone), range: () => group.view() },
        y: { range: (_, least, most) => heightOf(spec, least, most) },
      },
      axes: [
        {
          ...axis,
          show: !bare,
          size: zone ? 34 : 20,
          space: 70,
          lineGap: 1.2,
          grid: { show: false },
          ...(zone ? {} : { incrs: spec.tickSteps ?? WHOLE_STEPS }),
          values: (_, ticks, _axis, _space, step) =>
            zone ? timeTicks(ticks, step, zone) : ticks.map((at) => (spec.formatX ?? number)(at)),
        },
        {
          ...axis,
          size: AXIS_WIDTH,
          space: 22,
          ...(integers ? { incrs: WHOLE_STEPS } : {}),
          grid: { stroke: colour("line"), width: 1 },
          values: (_, ticks) => ticks.map(compact),
        },
      ],
      series: [{}, ...series.flatMap((each) => seriesOptions(each, colour))],
      bands: placesOf(series).flatMap((place, index) => {
        const { low, high, tone } = series[index];
        return low && high ? { series: [place + 1, place + 2], fill: colour(tone, 0.16) } : [];
      }),
      hooks: {
        drawClear: [(drawn) => paintBehind(drawn, spec, colour)],
        draw: [(drawn) => paintInFront(drawn, spec, colour)],
      },
    };
  }

  function paint() {
    if (!spec || !width) return;
    const named = [...(spec.spans ?? []), ...(spec.marks ?? [])].some(({ label }) => label);
    const looks = spec.series.map((each) => [each.tone, each.shape, each.dashed, !each.low]);
    // uPlot fixes these when it is made. Anything else needs only new data.
    const build = JSON.stringify([looks, named, spec.zone, spec.bare, darkness.matches]);
    if (build === built) plot.setData(table, false);
    else {
      plot?.destroy();
      plot = new uPlot(options(palette(frame), named ? 18 : 7), table, frame);
      followPointer(plot, group, pick);
      built = build;
    }
    rescale();
  }

  // A chart that is off the page has no width. It lets go of uPlot, and so of its listeners.
  new ResizeObserver(([{ contentRect }]) => {
    if (Math.floor(contentRect.width) === width) return;
    width = Math.floor(contentRect.width);
    darkness[width ? "addEventListener" : "removeEventListener"]("change", paint);
    if (width) plot?.setSize({ width, height });
    else {
      plot?.destroy();
      [plot, built] = [null, null];
    }
    paint();
  }).observe(frame);

  return {
    element,
    draw(given) {
      [spec, table] = [given, tableOf(given)];
      const [xs] = table;
      const [from, to] = spec.whole ?? [xs[0] ?? 0, xs.at(-1) ?? 1];
      const spacing = xs.length > 1 ? (xs.at(-1) - xs[0]) / (xs.length - 1) : 1;
      const before = String(group.whole());
      const whole = [from, to > from ? to : from + 1];
      group.join(element, { whole, closest: spacing * FEWEST_POINTS_IN_VIEW, rescale, point });
      fill(heading, spec.title);
      frame.ariaLabel = inWords(spec, table);
      paint();
      if (String(group.whole()) !== before) group.show(group.zoomed && group.view());
      read();
    },
  };
}

/** A player's rewards so far, added up. */
export function earnings({ frames, tone, name }) {
  let total = 0;
  return { values: frames.map(({ reward }) => (total += reward ?? 0)), tone, name, end: "dot" };
}
