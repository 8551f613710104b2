// Playing the pipeline: time runs until something happens, and the player changes what they like.

import { adviser, choicesInWords } from "../decisions.js";
import { button, fill, html, key } from "../dom.js";
import { keeping } from "../kept.js";
import { shortcuts } from "../keys.js";
import { rulesCard } from "../rules_card.js";
import { fact } from "../stages.js";
import { stepBar } from "../step_bar.js";
import { counted, duration, fixed } from "../words.js";
import { pipelineCharts } from "./charts.js";
import { pipelineDecisions } from "./controls.js";
import { earnings, situationAt, stages } from "./gauges.js";

const [CALM_STEP_MS, TROUBLED_STEP_MS] = [120, 700];
// The charts grow by this many steps at a time, so that the first incident isn't a sliver.
const STRETCH = 60;

export function pipelineBoard(game, table) {
  const { env, task } = game.setup;
  const decisions = pipelineDecisions(game);
  const agent = adviser(game, decisions, consult, follow);
  const reach = (step) => Math.min(task.max_steps, STRETCH * (1 + Math.floor(step / STRETCH)));
  const charts = pipelineCharts(reach, review);
  const [gauges, standing, whyHeading, why, ending] = [
    "div",
    "p.standing",
    "h2",
    "div.why",
    "div",
  ].map((each) => html(each));
  const situation = html("p.situation");
  const runner = button(".primary", null, toggleRun, { "data-repeats": true });
  const bar = stepBar(runner, button("", ["Step", key("↵")], takeOne, { "data-repeats": true }));
  const pausing = keeping("pausing", html("input", { type: "checkbox", checked: true }));
  const form = html(
    "form.card.controls",
    { "aria-label": "Decisions", onchange, onsubmit: (event) => event.preventDefault() },
    html("header", html("h2", "Your decisions"), button(".quiet", "Start over", table.restart)),
    bar.element,
    decisions.groups,
    html("label.pausing", pausing, "Pause when something happens"),
    agent.elements,
  );
  let [running, reviewed, drawn, wanted] = [null, null, null, 0];

  const lastStep = () => game.frames.length - 1;

  function onchange({ target }) {
    if (target.matches("select")) consult();
  }

  function setRunning(run) {
    running = run;
    runner.ariaPressed = String(Boolean(run));
    fill(runner, run ? "Pause" : "Run", key("Space"));
  }

  function pause() {
    if (!running) return;
    table.stop();
    setRunning(null);
  }

  async function toggleRun() {
    if (running) return pause();
    const run = {};
    const pace = () =>
      situationAt(game.frames, lastStep()).isCalm ? CALM_STEP_MS : TROUBLED_STEP_MS;
    setRunning(run);
    await table.step(decisions.chosen, Infinity, pace);
    if (running === run) setRunning(null);
  }

  function takeOne() {
    if (running) pause();
    else table.step(decisions.chosen);
  }

  function follow() {
    if (running) return pause();
    table.step(agent.adopt);
  }

  /** Advice is about one step, so the old goes at once. While time runs, the new has to wait. */
  function consult() {
    const turn = ++wanted;
    decisions.mark(null);
    table.consult(async () => {
      if (turn !== wanted) return;
      const advice = agent.isAsked() ? await agent.ask() : null;
      if (turn === wanted) agent.show(advice);
    });
  }

  function review(step) {
    pause();
    reviewed = Math.max(1, step) >= lastStep() ? null : Math.max(1, step);
    drawHistory();
  }

  function drawHistory() {
    const step = reviewed ?? lastStep();
    const frame = game.frames[step];
    const { name, tone, text } = situationAt(game.frames, step);
    const back = button(".small", "Back to the latest", () => review(lastStep()));
    charts.draw([{ frames: game.frames, tone: "first" }], reviewed ?? undefined);
    fill(
      gauges,
      reviewed !== null &&
        html("p.looking-back", `This is the dashboard after step ${step}.`, back),
      stages(frame),
    );
    situation.dataset.tone = tone;
    fill(situation, html("strong", `${name}.`), " ", text);
    if (!step) {
      fill(whyHeading, "The switch is running");
      return fill(why, html("p.muted", "Press Run. Each step's money is explained here."));
    }
    const waited = duration(game.frames[step - 1].observation.wait_s);
    const choices = [
      counted(frame.observation.asked, "consumer"),
      ...choicesInWords(frame.action, env.legend.decisions),
    ];
    const decided = html("small", `At a wait of ${waited}: ${choices.join(" · ")}`);
    fill(whyHeading, `Step ${step}'s money `, decided);
    fill(why, earnings(frame));
  }

  setRunning(null);
  return {
    element: html(
      "div.board.rail.pipeline",
      html("div.gauges", gauges, situation),
      html("div.side", form, ending),
      html(
        "section.card.history",
        { "aria-label": "The episode so far" },
        standing,
        charts.element,
      ),
      html("section.card.explained", whyHeading, why),
      rulesCard(env, env.legend.rules[task.name].lines),
    ),
    draw(outcome) {
      const { now, frames } = game;
      const step = lastStep();
      // The decisions stay in force, so a game that is taken up again has those that it was left with.
      if (!drawn) decisions.set({ ...now.action, consumers: 0 });
      const { name, isCalm } = situationAt(frames, step);
      const isNews = step > 0 && !isCalm && name !== situationAt(frames, step - 1).name;
      const stops = running && drawn !== now && isNews && pausing.checked;
      if (stops) pause();
      [drawn, reviewed] = [now, null];
      form.hidden = Boolean(outcome);
      fill(ending, outcome);
      bar.say(
        html("strong", `${stops ? "Paused. " : ""}${name}. `),
        `Wait ${duration(now.observation.wait_s)}`,
        step > 0 && `, profit ${fixed(now.reward * now.panel.usual_fees)} at step ${step}`,
        ".",
      );
      fill(
        standing,
        fact("Step", step, ` of ${task.max_steps}`),
        fact("Score", fixed(now.panel.score, 3), `, pass mark ${fixed(task.pass_mark, 2)}`),
      );
      drawHistory();
      consult();
    },
    focus: () => runner.focus({ preventScroll: true }),
    refuse: bar.refuse,
    onKey: (event) =>
      shortcuts(event, { ...decisions.keys, ...agent.keys, Enter: takeOne, " ": toggleRun }),
  };
}
