// Step 1: the exports. A runbook, a mapping or a site that is dropped goes where it belongs.

import { button, html } from "../dom.js";
import { attempt } from "../notice.js";
import { once } from "../requests.js";
import { number } from "../words.js";
import { job } from "./jobs.js";
import { recordingStep } from "./recording_step.js";
import { MAX_RUNBOOKS, newState } from "./work.js";

const SETTINGS_FILE = /\.(toml|ya?ml)$/i;
const LARGEST_SETTINGS = 200_000;
const FROM_THE_EXAMPLE = ["partitions", "start_delay", "max_wait"];

export function filesStep(work, { screen, limits, refresh }) {
  const { state } = work;

  /** What was made for the example says nothing about the user's own pipeline. */
  function leaveExample() {
    const { example } = state;
    if (!example) return;
    for (const key of FROM_THE_EXAMPLE) if (state[key] === example[key]) state[key] = "";
    const isShipped = ({ text }) => example.runbooks.some((it) => it.text === text);
    const runbooks = state.runbooks.filter((it) => !isShipped(it));
    const { recording, editing, traffic, start_consumers, part, tuned } = newState();
    Object.assign(state, { recording, editing, traffic, start_consumers, part, tuned });
    Object.assign(state, { example: null, runbooks, site: example.keepsSite ? state.site : null });
  }

  async function takeSettings(file, refusals) {
    const text = file.size <= LARGEST_SETTINGS ? await file.text().catch(() => null) : null;
    if (text === null) return refusals.push(`${file.name} is too large, or could not be read`);
    await attempt(async () => {
      const { kind, name } = await job("pipeline/recognise", { name: file.name, text });
      if (kind === "site") work.chooseSite(text);
      else if (kind === "mapping")
        Object.assign(state.recording, { mapping: text, cells: {}, measures: {} });
      else if (!work.addRunbook({ name, text }))
        refusals.push(`${file.name} was left out: ${MAX_RUNBOOKS} runbooks is the most at a time`);
    });
  }

  let exampleFile = null;

  async function sort(files, refusals) {
    const recordings = files.filter((file) => !SETTINGS_FILE.test(file.name));
    if (recordings.length) work.go("recording");
    if (recordings.some((file) => file !== exampleFile)) leaveExample();
    for (const file of files) if (!recordings.includes(file)) await takeSettings(file, refusals);
    if (refusals.length) work.go("recording");
    else if (!recordings.length) setTimeout(refresh);
    return recordings;
  }

  async function useExample() {
    const { file, ...example } = await job("pipeline/example", {});
    if (state.recording.files.length) return;
    leaveExample();
    for (const key of FROM_THE_EXAMPLE) state[key] = example[key];
    example.runbooks.forEach(work.addRunbook);
    Object.assign(state, { example: { ...example, file }, editing: 0, site: null });
    await work.recording.take([(exampleFile = new File([file.text], file.name))]);
  }

  /** Files of several groups open on the fleet, the first time that they are read. */
  function noteFleet({ groups = [], problems }) {
    const files = JSON.stringify(state.recording.files.map((it) => it.stamp));
    const isNew = state.fleet !== files;
    state.fleet = groups.length > 1 && !(isNew && problems.length) ? files : null;
    work.changed();
    if (state.fleet && isNew && state.step === "recording") work.go("fleet");
  }

  function next({ problems, hint, plots, groups }) {
    noteFleet({ groups, problems });
    if (problems.length) return null;
    const what =
      plots.length > 1 ? `${plots.length} recordings were read.` : "This is what was read.";
    const note = state.example
      ? "The example is eight minutes from a lab, with real consumers and invented traffic."
      : "If it doesn't look like your own graphs, correct the guesses.";
    return html(
      "div.verdict",
      { "data-tone": hint ? "warn" : "plain" },
      html("p", hint ?? what, html("small", note)),
      state.fleet &&
        button("", `See all ${number(groups.length)} groups`, () => work.go("fleet")),
      button(".primary", "Next: fit a model", () => work.go("fit")),
    );
  }

  work.recording = recordingStep({
    screen,
    limits,
    invitation: [
      html("strong.invitation", "Drop one or more CSV or JSON Lines exports here"),
      html(
        "p.muted.invitation",
        "They need the number of consumers, and any two of lag, messages produced and messages consumed. Choose a stretch with a backlog in it.",
      ),
    ],
    choices: () => state.recording,
    changed: work.changed,
    sort,
    next,
    useExample: once(() => attempt(useExample)),
  });
  return { element: html("div", work.recording.element), enter: work.recording.resume };
}
