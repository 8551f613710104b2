// From a pipeline's exports to a decision, in steps. Each works out what it needs when opened.

import { goTo, showProblem } from "../controls.js";
import { button, fill, html } from "../dom.js";
import { linkTo } from "../link.js";
import { filesStep } from "./files_step.js";
import { fitStep } from "./fit_step.js";
import { fleetStep } from "./fleet_step.js";
import { runbooksStep } from "./runbooks_step.js";
import { savedWork } from "./saved_work.js";
import { takeAwayStep } from "./take_away_step.js";
import { tuneStep } from "./tune_step.js";
import { newState, workOn } from "./work.js";

const TITLES = {
  recording: "Recording",
  fleet: "Fleet",
  fit: "Fit",
  runbooks: "Runbooks",
  tune: "Tune",
  take: "Take away",
};

function addStyles() {
  const link = html("link", { rel: "stylesheet", href: new URL("screen.css", import.meta.url) });
  document.head.append(link);
  return new Promise((resolve) => (link.onload = link.onerror = resolve));
}

export async function screen(limits) {
  let caughtUp = () => {};
  const [store] = await Promise.all([
    savedWork("pipeline-backtest", newState(), (changes) => caughtUp(changes)),
    addStyles(),
  ]);
  const { state } = store;
  const element = html("div.stack.pipeline");
  const addressOf = (step) => linkTo("backtest", { step });
  let [current, arriving] = [null, null];

  const work = workOn(state, {
    changed() {
      store.save();
      const hasFiles = state.recording.files.length > 0;
      [path.hidden, intro.hidden] = [!hasFiles, hasFiles];
      links.find((it) => it.dataset.step === "fleet").hidden = !state.fleet;
      steps.tune.check();
    },
    go(step, then) {
      if (step === current) return then?.();
      arriving = then ?? (() => steps[step].element.focus({ preventScroll: true }));
      location.hash = addressOf(step);
    },
    /** A refusal may be about a control of an earlier step. */
    pointAt(problem) {
      for (const name of [current, ...Object.keys(steps)]) {
        const place = showProblem(steps[name].element, problem);
        if (place) return () => work.go(name, () => goTo(place));
      }
      return null;
    },
  });
  const steps = {
    recording: filesStep(work, { screen: element, limits, refresh: () => steps[current].enter() }),
    fleet: fleetStep(work),
    fit: fitStep(work),
    runbooks: runbooksStep(work),
    tune: tuneStep(work),
    take: takeAwayStep(work),
  };
  const links = Object.entries(TITLES).map(([name, words]) =>
    html("a", { href: addressOf(name), "data-step": name }, html("span.count"), words),
  );

  async function startOver() {
    if (!confirm("Forget the files, the site and the runbooks that this browser holds?")) return;
    await store.forget();
    history.replaceState(null, "", "#backtest");
    location.reload();
  }

  const path = html(
    "div.path",
    html("nav", { "aria-label": "Steps" }, links),
    button(".quiet", "Start over", startOver),
  );
  const intro = html(
    "header.intro",
    html("h2", "Would your runbook have survived last Friday, and at twice the traffic?"),
    html(
      "p.muted",
      "Fit a small model to your Kafka consumer group's own metrics, and replay its traffic under a KEDA file or a few rules. Nothing here reaches your systems.",
    ),
  );
  for (const [name, step] of Object.entries(steps)) {
    Object.assign(step.element, { tabIndex: -1, role: "region", ariaLabel: TITLES[name] });
  }
  fill(
    element,
    intro,
    path,
    Object.values(steps).map((step) => step.element),
  );
  work.changed();
  work.recording.read();
  caughtUp = (changes) => {
    work.changed();
    if ("recording" in changes) work.recording.read();
    steps[current]?.enter();
  };

  return {
    element,
    show({ step: asked = state.step }) {
      const isThere = asked === "fleet" ? state.fleet : asked in TITLES;
      const name = state.recording.files.length && isThere ? asked : "recording";
      if (name !== current) {
        steps[current]?.leave?.();
        state.step = current = name;
        store.save();
        for (const [each, step] of Object.entries(steps)) step.element.hidden = each !== name;
        for (const link of links) link.ariaCurrent = link.dataset.step === name ? "step" : null;
        steps[name].enter();
        scrollTo(0, 0);
      }
      arriving?.();
      arriving = null;
    },
  };
}
