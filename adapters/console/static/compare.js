// Compare: two policies on one seed, played back together.

import { request } from "./api.js";
import { button, field, fill, html, offer, table } from "./dom.js";
import { kept } from "./kept.js";
import { shortcuts } from "./keys.js";
import { linkTo, named, rewriteLink } from "./link.js";
import { ending, measureRows, verdict } from "./outcomes.js";
import { answer } from "./requests.js";
import { choose } from "./setup.js";
import { transport } from "./transport.js";
import { fixed, setupInWords, title } from "./words.js";

const SIDES = [
  ["left", "first"],
  ["right", "second"],
];

const lastPolicies = kept("policies", {});
/** The episode that was last watched, and the step that it was left at. */
const leftAt = kept("compared", {});

function outcomes(players, setup) {
  const { words } = setup.env.board;
  const grades = players.map(({ grade }) => grade);
  const rows = [
    ["Score", ...grades.map((grade) => html("strong", fixed(grade.score, 3)))],
    [`Pass mark ${fixed(grades[0].pass_mark, 2)}`, ...grades.map(verdict)],
    ["Ending", ...players.map(({ frames }) => ending(frames, words))],
    ...measureRows(grades, words),
  ];
  const names = players.map(({ name, tone }) => html("span", { "data-tone": tone }, name));
  return [
    html("h2", "Outcomes ", html("small", setupInWords(named(setup)))),
    table(["Whole episode", ...names], rows),
    html(
      "p.muted",
      "One seed is one episode. For means and intervals, run ",
      html("code", "aepo evaluate"),
      ".",
    ),
  ];
}

export function compareView() {
  const playback = transport(draw, rest);
  const copy = button("", "Copy link", copyLink);
  const [plots, results] = [
    html("section.card.plots", { "aria-label": "Both episodes" }),
    html("section.card.results"),
  ];
  const lanes = SIDES.map(([side, tone]) => {
    const select = html("select", { "data-tone": tone, onchange: choosePolicies });
    const [name, standing, body] = [html("h2"), html("p.standing"), html("div.lane-body")];
    const element = html(`section.card.lane.${side}`, { "data-tone": tone }, name, standing, body);
    return { side, tone, select, name, standing, body, element };
  });
  const board = html(
    "div.board",
    { hidden: true },
    html("div.card.transport", playback.controls, copy),
    plots,
    lanes.map((lane) => lane.element),
    results,
  );
  const played = answer(board);
  const element = html(
    "section",
    { "aria-label": "Compare" },
    html(
      "div.policies",
      lanes.map(({ side, select }) => field(`${title(side)} policy`, select)),
    ),
    played.element,
  );
  // What the controls ask for, and what the board shows. They differ while an answer is awaited.
  let [asked, shown] = [null, null];

  const episode = ({ setup }) => linkTo("", named(setup));

  function choosePolicies() {
    const chosen = Object.fromEntries(lanes.map(({ side, select }) => [side, select.value]));
    location.hash = linkTo("compare", { ...asked, ...chosen });
  }

  function rest() {
    if (!played.isCurrent()) return;
    leftAt.set({ episode: episode(shown), step: playback.step() });
    rewriteLink("compare", { ...asked, step: playback.step() });
  }

  async function copyLink() {
    playback.pause();
    rest();
    try {
      await navigator.clipboard.writeText(location.href);
      fill(copy, "Copied");
    } catch {
      prompt("Copy this link:", location.href); // Only a secure page may use the clipboard.
    }
  }

  function draw(step) {
    const { setup, charts } = shown;
    const players = shown.players.map((player) => ({
      ...player,
      frames: player.frames.slice(0, step + 1),
    }));
    fill(copy, "Copy link");
    charts.draw(players);
    players.forEach(({ frames, grade, details }, place) => {
      const { done, panel } = frames.at(-1);
      const score = done ? grade.score : panel?.score;
      fill(
        lanes[place].standing,
        score !== undefined &&
          html("span", "Score ", html("strong", fixed(score, 3)), " ", done && verdict(grade)),
        done
          ? ending(frames, setup.env.board.words, "span.badge")
          : html("span.badge", { "data-tone": "plain" }, `Step ${step}`),
      );
      fill(lanes[place].body, details(frames, players[1 - place].frames));
    });
  }

  function present(setup, chosen, rollouts, givenStep) {
    const { env } = setup;
    const players = lanes.map(({ tone, name }, place) => {
      fill(name, title(chosen[place]));
      return {
        ...rollouts[place],
        tone,
        name: title(chosen[place]),
        details: env.board.details(env),
      };
    });
    const last = Math.max(...players.map(({ frames }) => frames.length - 1));
    shown = { setup, players, charts: env.board.charts(setup, last, playback.seek) };
    board.className = `board ${env.board.layout}`;
    board.hidden = false;
    fill(plots, shown.charts.element);
    fill(results, outcomes(players, setup));
    const resumed = leftAt.get().episode === episode(shown) ? leftAt.get().step : null;
    const wanted = /^\d+$/.test(givenStep) ? Number(givenStep) : resumed;
    const step = wanted === null ? null : Math.min(last, wanted);
    playback.load(last, step);
    if (step !== null) rest();
  }

  function show(setup, given) {
    const { env, task, seed } = setup;
    const { policies } = env.legend;
    const usual = { left: "heuristic", right: policies.find((name) => name !== "heuristic") };
    const chosen = lanes.map(({ side, select }) => {
      const last = lastPolicies.get()[side];
      const policy = choose(
        "policy",
        given[side],
        policies,
        policies.includes(last) ? last : usual[side],
      );
      if (policy === given[side]) lastPolicies.update({ [side]: policy });
      offer(
        select,
        policies.map((name) => [name, title(name)]),
        policy,
      );
      return policy;
    });
    asked = { ...named(setup), left: chosen[0], right: chosen[1] };
    rewriteLink("compare", given.step ? { ...asked, step: given.step } : asked);
    const roll = (signal) => (policy) =>
      request(`${env.base}rollout`, { policy, task: task.name, seed }, { signal });
    return played.ask(
      (signal) => Promise.all(chosen.map(roll(signal))),
      (rollouts) => present(setup, chosen, rollouts, given.step),
      { waiting: "Playing both policies…" },
    );
  }

  return {
    element,
    needsSetup: true,
    show,
    leave() {
      playback.stop();
      if (shown && played.isCurrent())
        leftAt.set({ episode: episode(shown), step: playback.step() });
      played.outdate("");
    },
    onKey: (event) => shown && played.isCurrent() && shortcuts(event, { " ": playback.toggle }),
  };
}
