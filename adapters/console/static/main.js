// Shows the view that the address names.

import { backtestView } from "./backtest.js";
import { compareView } from "./compare.js";
import { fill } from "./dom.js";
import { kept } from "./kept.js";
import { followLink, linkTo, named } from "./link.js";
import { attempt, clearNotice } from "./notice.js";
import { playView } from "./play.js";
import { hasMoves } from "./saved_games.js";
import { resolveSetup, setupBar } from "./setup.js";
import { title } from "./words.js";

const views = new Map([
  ["play", playView()],
  ["compare", compareView()],
  ["backtest", backtestView()],
]);
const tabs = document.querySelectorAll("nav a");
let current = "play";
let visits = 0;

// By view, the rules, task and seed that it last showed.
const setups = kept("setups", {});

const bar = setupBar((settings) => (location.hash = linkTo(current, settings)));

/** A new choice carries over to the other view, unless a game is under way there. */
function remember(chosen) {
  const before = setups.get();
  if (before[current] && linkTo("", before[current]) === linkTo("", chosen)) return;
  const stays = current !== "play" && before.play && hasMoves(before.play);
  setups.set({ play: stays ? before.play : chosen, compare: chosen });
}

function pointTabs() {
  for (const tab of tabs) {
    const settings = setups.get()[tab.dataset.view];
    if (settings) tab.href = linkTo(tab.dataset.view, settings);
  }
}

async function route() {
  const visit = ++visits;
  const { view: asked, given } = followLink();
  current = views.has(asked) ? asked : "play";
  const view = views.get(current);
  document.title = `${title(current)} · AEPO console`;
  for (const tab of tabs) tab.ariaCurrent = tab.dataset.view === current ? "page" : null;
  for (const other of views.values()) other.leave?.();

  const setup = view.needsSetup ? await resolveSetup(given) : null;
  if (visit !== visits) return;
  bar.element.hidden = !setup;
  for (const other of views.values()) other.element.hidden = other !== view;
  if (setup) {
    bar.show(setup);
    remember(named(setup));
  }
  pointTabs();
  await view.show(setup, given);
}

const parts = [bar, ...views.values()].map(({ element }) =>
  Object.assign(element, { hidden: true }),
);
fill(document.querySelector("main"), parts);
addEventListener("keydown", (event) => views.get(current).onKey?.(event));
addEventListener("hashchange", () => {
  clearNotice();
  attempt(route);
});
attempt(route);
