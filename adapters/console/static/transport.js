// Play, pause and scrub.

import { button, fill, html, offer } from "./dom.js";
import { keeping } from "./kept.js";

const WHOLE_EPISODE_MS = 15_000;
const SLOWEST_STEP_MS = 700;
const SPEEDS = ["0.5", "1", "2", "4"];
// Browsers limit how often the address may change.
const SETTLING_MS = 200;

/** `onStep(step)` draws, and `onRest()` is called once the position has stopped changing. */
export function transport(onStep, onRest) {
  let [ticking, settling] = [null, null];
  const slider = html("input", {
    type: "range",
    min: 0,
    "aria-label": "Step",
    oninput: () => seek(step()),
  });
  const speeds = SPEEDS.map((each) => [each, `${each}×`]);
  const speed = keeping("speed", offer(html("select", { "aria-label": "Speed" }), speeds, "1"));
  const position = html("span.position");
  const toggler = button(".primary", "Play", toggle);
  const step = () => slider.valueAsNumber;
  const last = () => Number(slider.max);

  function moveTo(target) {
    slider.value = target;
    fill(position, "Step ", html("strong", step()), ` of ${last()}`);
    onStep(step());
  }

  function stop() {
    clearTimeout(ticking);
    clearTimeout(settling);
    ticking = null;
    fill(toggler, step() === last() ? "Replay" : "Play");
  }

  function pause() {
    stop();
    settling = setTimeout(onRest, SETTLING_MS);
  }

  function seek(target) {
    moveTo(target);
    pause();
  }

  function tickSoon() {
    const tick = () => {
      moveTo(step() + 1);
      if (step() === last()) pause();
      else tickSoon();
    };
    ticking = setTimeout(tick, Math.min(SLOWEST_STEP_MS, WHOLE_EPISODE_MS / last()) / speed.value);
  }

  function toggle() {
    if (ticking) return pause();
    if (step() === last()) moveTo(0);
    fill(toggler, "Pause");
    tickSoon();
  }

  /** With no step given it plays from the start, unless the user has asked for less motion. */
  function load(lastStep, given) {
    const still = given !== null || matchMedia("(prefers-reduced-motion: reduce)").matches;
    slider.max = lastStep;
    moveTo(given ?? (still ? lastStep : 0));
    stop();
    if (!still) toggle();
  }

  return { controls: [toggler, slider, position, speed], step, load, seek, toggle, pause, stop };
}
