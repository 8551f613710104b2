// What the steps share: the user's choices, the recording, and the site that is fitted to it.

import { askJob, control, put, textInput } from "../controls.js";
import { noRecording } from "./recording_step.js";

export const MAX_RUNBOOKS = 5;
// Long enough for the next step, or the next keystroke, to ask for the same fit.
const UNWATCHED_MS = 800;

export const newState = () => ({
  step: "recording",
  recording: noRecording(),
  example: null,
  /** Which files were found to hold several groups, if these do. */
  fleet: null,
  partitions: "",
  start_delay: "",
  site: null,
  fitted: null,
  runbooks: [],
  editing: 0,
  planner: false,
  min_consumers: "",
  traffic: "1",
  max_wait: "",
  start_consumers: "",
  part: 0,
  toTune: null,
  max_consumers: "",
  tuning: null,
  tuned: null,
});

const numbered = (name, n) => name.replace(/([#@]|$)/, `-${n}$1`);

/** One job for whoever wants it. It is cancelled once nobody does. */
function sharedJob(run) {
  const [stop, watchers] = [new AbortController(), new Set()];
  const result = run(stop.signal, (...said) => watchers.forEach((tell) => tell(...said)));
  const shared = {
    isOver: false,
    watch(signal, progress) {
      watchers.add(progress);
      signal.addEventListener("abort", () => {
        watchers.delete(progress);
        setTimeout(() => watchers.size || stop.abort(), UNWATCHED_MS);
      });
      return result;
    },
  };
  const end = () => (shared.isOver = true);
  result.then(end, end);
  return shared;
}

export function workOn(state, { changed, go, pointAt }) {
  let fitting = null;
  const fitRequest = () =>
    state.site === null
      ? { partitions: state.partitions, start_delay: state.start_delay }
      : { site: state.site };

  const work = {
    state,
    changed,
    go,
    /** The first step sets it. */
    recording: null,
    fitKey: () => JSON.stringify([work.recording.key(), fitRequest()]),

    /** The fit of the present recording and choices. It is made if there is none yet. */
    async fit(signal, progress) {
      await work.recording.settled();
      signal.throwIfAborted();
      const [key, request] = [work.fitKey(), fitRequest()];
      if (state.fitted?.key === key) return state.fitted.reply;
      if (fitting?.key !== key || fitting.isOver) {
        fitting = sharedJob(async (stop, tell) => {
          const bodyOf = (recording) => ({ recording, ...request });
          const reply = await work.recording.job("pipeline/fit", bodyOf, stop, tell);
          if (key === work.fitKey()) state.fitted = { key, reply };
          changed();
          return reply;
        });
        fitting.key = key;
      }
      return fitting.watch(signal, progress);
    },

    /** Runs a job on the recording and its site. */
    async onSite(name, request, signal, progress) {
      const { site } = await work.fit(signal, progress);
      const { max_wait, start_consumers } = state;
      const bodyOf = (recording) => ({ recording, site, max_wait, start_consumers, ...request });
      return work.recording.job(`pipeline/${name}`, bodyOf, signal, progress);
    },

    /** A site that the user gave or chose to keep outlasts the example, unlike one edited in it. */
    chooseSite(site) {
      state.site = site;
      if (state.example) state.example.keepsSite = site !== null;
    },

    question() {
      const { runbooks, planner, min_consumers, traffic, part } = state;
      return structuredClone({ runbooks, planner, min_consumers, traffic, part });
    },

    ask: (result, job, show, options) => askJob(result, job, show, { pointAt, ...options }),

    /** A control for one of the state's texts. `edited` follows each keystroke. */
    field(key, label, placeholder, hint, edited) {
      const input = textInput(placeholder, (value) => {
        state[key] = value;
        changed();
        edited?.();
      });
      return {
        input,
        element: control(key, label, input, hint),
        show: () => put(input, state[key]),
      };
    },

    /** A tuning whose file is named unlike any other runbook's, such as an earlier tuning. */
    namedApart(tuning) {
      const { tuned, command, report } = tuning;
      const stem = (name) => name.trim().split(/[#@]/)[0].toLowerCase();
      const isTaken = (name) =>
        state.runbooks.some((it) => stem(it.name) === stem(name) && it.text !== tuned.text);
      if (!tuned || !isTaken(tuned.name)) return tuning;
      let n = 2;
      while (isTaken(numbered(tuned.name, n))) n++;
      const file = tuned.file.replace(/(\.\w+)$/, `-${n}$1`);
      return {
        ...tuning,
        tuned: { ...tuned, name: numbered(tuned.name, n), file },
        command: command.replaceAll(tuned.file, file),
        report: { ...report, text: report.text.replaceAll(tuned.file, file) },
      };
    },

    /** Gives it a name of its own, and says whether there was room. */
    addRunbook({ name, text }) {
      if (state.runbooks.length >= MAX_RUNBOOKS) return false;
      let free = name;
      for (let n = 2; state.runbooks.some((it) => it.name === free); n++) free = numbered(name, n);
      state.editing = state.runbooks.push({ name: free, text }) - 1;
      changed();
      return true;
    },
  };
  return work;
}
