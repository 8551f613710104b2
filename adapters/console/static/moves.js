// A desk's moves and rewards. A reward would tell what is hidden, so none shows before the end.

import { chart, earnings } from "./chart.js";
import { html } from "./dom.js";
import { actionInWords, signed } from "./words.js";

/** `before` holds the frames up to the one that the move was made on. */
export const moveInWords = (action, before, desk) =>
  desk.move?.(action, before) ?? actionInWords(action);

const isSealed = ({ done }) => !done;

export function moves(frames, desk) {
  if (frames.length === 1) return html("p.muted", "None yet.");
  const sealed = isSealed(frames.at(-1));
  const line = ({ action, reward }, place) =>
    html(
      "li",
      { "data-tone": sealed || !reward ? "plain" : reward < 0 ? "bad" : "good" },
      html(
        "span",
        `${place + 1}. ${moveInWords(action, frames.slice(0, place + 1), desk)}`,
        html("small", desk.result?.(frames.slice(0, place + 2))),
      ),
      !sealed && html("b", signed(reward)),
    );
  return html(
    "ul.reasons.moves",
    { tabindex: 0, "aria-label": "Moves, the latest first" },
    frames.slice(1).map(line).reverse(),
  );
}

export function rewardsChart(steps, height, onPick) {
  const rewards = chart({ height });
  const note = html("p.muted", "Rewards would give the truth away, so they appear at the end.");
  return {
    element: html("div", note, rewards.element),
    draw(players) {
      const sealed = players.some(({ frames }) => isSealed(frames.at(-1)));
      [note.hidden, rewards.element.hidden] = [!sealed, sealed];
      const series = sealed ? [] : players.map(earnings);
      rewards.draw({ title: "Reward so far", whole: [0, steps], onPick, series });
    },
  };
}
