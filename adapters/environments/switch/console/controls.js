// The pipeline's decisions. A person sets the consumers as a number, and the game takes a move.

import { decisionsOf } from "../decisions.js";
import { button, fill, html, key } from "../dom.js";
import { counted } from "../words.js";

/** It offers what `decisionsOf` does. `game` must have begun before anything is read or set. */
export function pipelineDecisions(game) {
  const others = decisionsOf(game.setup.env.legend.decisions);
  const [shown, advised] = [html("output"), html("span", { "data-tone": "second" })];
  const slider = html("input", { type: "range", min: 1, "aria-label": "Consumers", oninput: show });
  const nudger = (label, name, by) =>
    button(".small", label, () => ask(slider.valueAsNumber + by), {
      "aria-label": name,
      "data-repeats": true,
    });
  const sizing = html(
    "fieldset.decision",
    html("legend", key("− +"), "Consumers", html("small", "Each change pauses the group")),
    html(
      "div.sizing",
      nudger("−", "One consumer fewer", -1),
      slider,
      nudger("+", "One consumer more", 1),
      shown,
      advised,
    ),
  );
  const sizeAfter = (action) => game.now.panel.sizes[action.consumers];

  function show() {
    fill(shown, slider.value);
  }

  function ask(size) {
    slider.max = game.now.observation.partitions;
    slider.value = size;
    show();
  }

  /** A size that no one move reaches is approached, never passed, in the steps that follow. */
  function nearestMove() {
    const { sizes } = game.now.panel;
    const wanted = slider.valueAsNumber;
    const passes = (size) => (size - wanted) * (wanted - sizes[0]) > 0;
    const misses = sizes.map((size) => (passes(size) ? Infinity : Math.abs(size - wanted)));
    return misses.indexOf(Math.min(...misses));
  }

  return {
    groups: [sizing, others.groups],
    keys: {
      ...others.keys,
      "+": () => ask(slider.valueAsNumber + 1),
      "-": () => ask(slider.valueAsNumber - 1),
    },
    chosen: () => ({ consumers: nearestMove(), ...others.chosen() }),
    set(action) {
      others.set(action);
      ask(sizeAfter(action));
    },
    inWords: (action) => [counted(sizeAfter(action), "consumer"), ...others.inWords(action)],
    mark(advice) {
      others.mark(advice);
      fill(advised, advice && `agent: ${sizeAfter(advice)}`);
    },
  };
}
