// The buttons that take a step, under a line that says what the last one did. On a phone the bar
// stays at the foot of the screen, so that a step's result is never out of sight.

import { fill, html } from "./dom.js";

export function stepBar(...buttons) {
  const said = html("span", { role: "status" });
  const problem = html("p.error", { role: "alert" });
  const result = html("p.step-result", said, html("span.step-waiting", "Waiting…"));
  return {
    element: html("div.stepping", problem, result, html("div.buttons", buttons)),
    say(...words) {
      fill(problem);
      fill(said, words);
    },
    refuse: (message) => fill(problem, message),
  };
}
