// How episodes ended, and what they measured. A board's `words` may name its own:
// `endings` as {reason: [text, tone]}, and `measures` as {name: [label, format]}, or null to hide.

import { html, table } from "./dom.js";
import { fixed, number, percent, title } from "./words.js";

function endingOf(frames, { endings = {} } = {}) {
  const reason = frames.at(-1).info.termination_reason;
  const steps = frames.length - 1;
  const [text, tone] = endings[reason] ?? [];
  if (text) return { text: `${text} at step ${steps}`, tone };
  if (!reason || reason === "out_of_steps") return { text: `Ran all ${steps} steps`, tone: "ink" };
  return { text: `${title(reason)} at step ${steps}`, tone: "ink" };
}

/** Its colour tells how the episode ended, whether or not the score passed. */
export function ending(frames, words, selector = "span") {
  const { text, tone } = endingOf(frames, words);
  return html(`${selector}.ending`, { "data-tone": tone }, text);
}

export const verdict = ({ passed }) =>
  html("span.badge", { "data-tone": passed ? "good" : "bad" }, passed ? "Passed" : "Not passed");

export function measureRows(grades, { measures: named = {} } = {}) {
  const names = Object.keys(grades[0].measures).filter((name) => named[name] !== null);
  return names.map((name) => {
    const usual = /_(rate|share)$/.test(name) ? percent : number;
    const [label = title(name.replace(/_share$/, "")), format = usual] = named[name] ?? [];
    const cell = ({ measures }) => (measures[name] === null ? "–" : format(measures[name]));
    return [label, ...grades.map(cell)];
  });
}

export function outcomeCard(frames, grade, words, controls) {
  return html(
    "section.card.outcome",
    { tabindex: -1, "aria-label": "Outcome" },
    html("h2", ending(frames, words)),
    html("p.score", html("strong", fixed(grade.score, 3)), verdict(grade)),
    html("p.muted", `The pass mark is ${fixed(grade.pass_mark, 2)}.`),
    table(["Measure", "This episode"], measureRows([grade], words)),
    html("div.buttons", controls),
  );
}
