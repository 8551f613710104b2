// The first step of a backtest: the files, the corrections to what was guessed, and a plot of it.

import { chart, chartGroup, TONES } from "../chart.js";
import {
  afterPause,
  askJob,
  clearProblems,
  goTo,
  listing,
  sentence,
  showProblem,
} from "../controls.js";
import { button, fill, html } from "../dom.js";
import { fileDrop, pack } from "./file_drop.js";
import { jobOnFiles } from "./jobs.js";
import { mappingForm } from "./mapping_form.js";
import { answer } from "../requests.js";
import { localZone, number, title } from "../words.js";

export const noRecording = () => ({
  files: [],
  mapping: null,
  cells: {},
  measures: {},
  group: null,
});

function plotOf({ title: heading, span, zone, x, series, charts, warnings }) {
  const group = chartGroup();
  const drawn = charts.flatMap(({ title: name, series: wanted, unit, steps }, place) => {
    const lines = wanted.filter((it) => it in series);
    if (!lines.length) return [];
    const each = chart({ height: place ? 130 : 190, group });
    each.draw({
      title: (name ?? title(lines[0])) + (unit ? `, in ${unit}` : ""),
      x,
      zone: zone ?? undefined,
      integers: steps,
      series: lines.map((it, at) => ({
        name: wanted.length > 1 ? it : undefined,
        values: series[it],
        tone: TONES[at],
        shape: steps ? "steps" : "line",
      })),
    });
    return each.element;
  });
  const [main] = charts[0].series;
  const peak = series[main]?.reduce((most, it) => Math.max(most, it ?? 0), 0);
  const top = main in series ? ` ${title(main)} peaks at ${number(peak)}.` : "";
  return html(
    "section.card",
    html(
      "header",
      html("div", html("h3", heading), html("p.muted", `${span}.${top}`)),
      group.controls,
    ),
    html("div.charts", drawn),
    listing("In reading it", warnings),
  );
}

/**
 * `choices()` gives the recording that it edits, as `noRecording` makes it, and `changed()` follows
 * each edit. `sort(files)` may take some dropped files for itself, and gives back the recordings.
 * `next(reply)` gives what stands above the plots.
 */
export function recordingStep({ choices, changed, sort, next, ...dropping }) {
  const [lead, plots] = [html("div.lead"), html("div.stack")];
  const result = answer(html("div.stack", lead, plots));
  const form = mappingForm(choices, (isTyping) => {
    result.outdate("Out of date: reading it again…");
    changed();
    isTyping ? readSoon() : read();
  });
  const drop = fileDrop({ ...dropping, take, remove });
  const formCard = html(
    "section.card",
    html("h3", "Check the guesses"),
    html("p.muted", "They come from the columns' names and values."),
    form.element,
  );
  const side = html("div.stack", html("section.card", drop.element), formCard);
  const element = html("div.beside.reading", side, result.element);
  const readSoon = afterPause(read);
  let [taking, reading, reply] = [Promise.resolve(), Promise.resolve(), null];

  function pointAt(problem) {
    const place = showProblem(side, problem) ?? showProblem(side, { ...problem, control: "files" });
    return () => goTo(place);
  }

  function showFiles() {
    const { files } = choices();
    drop.show(files);
    element.classList.toggle("empty", !files.length);
    formCard.hidden = result.element.hidden = !files.length;
  }

  function show(found) {
    reply = found;
    form.show(found);
    const ways = found.problems.map(pointAt);
    const [problem] = found.problems;
    fill(
      lead,
      problem &&
        html(
          "div.verdict",
          { "data-tone": "warn" },
          html("p", `One thing to settle first: ${sentence(problem.detail)}`),
          button("", "Show me", ways[0]),
        ),
      next(found),
    );
    fill(plots, found.plots.map(plotOf));
  }

  function read() {
    readSoon.cancel();
    clearProblems(side);
    showFiles();
    reply = null;
    if (!choices().files.length) return result.settle();
    const work = (signal, progress) => step.job("pipeline/read", (it) => it, signal, progress);
    const refusedWhole = (problem) => {
      [lead, plots].forEach((part) => fill(part));
      form.show(null);
      return pointAt(problem);
    };
    reading = askJob(result, work, show, { waiting: "Reading…", pointAt: refusedWhole });
  }

  function remove(file) {
    const files = choices().files.filter((it) => it !== file);
    Object.assign(choices(), files.length ? { files } : noRecording());
    changed();
    read();
  }

  /** Files are taken one lot after another. One that is refused leaves the rest as they were. */
  function take(given) {
    if (!given.length) return taking;
    const lot = async () => {
      const refusals = [];
      const recordings = await sort(given, refusals);
      if (recordings.length) {
        result.outdate("Opening the files…");
        for (const file of recordings)
          await pack(file, dropping.limits).then(add, (error) => refusals.push(error.message));
      }
      changed();
      read();
      if (refusals.length) pointAt({ control: "files", detail: refusals.join("; ") });
    };
    return (taking = taking.then(lot, lot));
  }

  function add(file) {
    choices().files = [...choices().files.filter((it) => it.name !== file.name), file];
  }

  const step = {
    element,
    take,
    read,
    /** Reads again if the last try got no answer. */
    resume: () => result.element.dataset.state === "failed" && read(),
    /** What the server last made of the present choices, or null. */
    reply: () => reply,
    /** It changes whenever anything that the server is told does. */
    key: () => JSON.stringify({ ...choices(), files: choices().files.map((it) => it.stamp) }),
    /** Waits for files that are still being opened or read, so that none is left out. */
    async settled() {
      for (let seen = []; seen[0] !== taking || seen[1] !== reading;)
        await Promise.allSettled((seen = [taking, reading]));
    },
    /** `bodyOf` is given the recording, as the server takes it. */
    job(path, bodyOf, signal, progress) {
      const { files, ...corrections } = choices();
      const rest = { ...structuredClone(corrections), zone: localZone() };
      return jobOnFiles(
        path,
        files,
        (named) => bodyOf({ ...rest, files: named }),
        signal,
        progress,
      );
    },
  };
  return step;
}
