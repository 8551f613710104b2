// Gauges, and amounts that add up, for the boards that show a system's state.

import { html } from "./dom.js";
import { addingUp, fixed, signed } from "./words.js";

// A gauge ends a little past its limit, so that the limit can be seen on it.
const GAUGE_SPAN = 1.25;

export const toneOf = (value, { warning = Infinity, limit = Infinity }) =>
  value > limit ? "bad" : value > warning ? "warn" : "good";

export function meter(share, markAt) {
  const mark = markAt && html("i", { style: `left: ${100 * markAt}%` });
  return html("div.meter", html("span", { style: `width: ${100 * Math.min(1, share)}%` }), mark);
}

export const limitMeter = (value, limit) => meter(value / limit / GAUGE_SPAN, 1 / GAUGE_SPAN);

export const stage = (name, value, tone, gauge, note) =>
  html(
    "li.stage",
    { "data-tone": tone },
    html("span.name", name),
    html("strong", value),
    gauge,
    html("small", note),
  );

export const fact = (name, value, rest) => html("span", `${name} `, html("strong", value), rest);

/** Each of `lines` is `{text, amount}`. As shown, they add up to the total as shown. */
export function sum(lines, name, exactTotal, digits) {
  const amounts = lines.map(({ amount }) => amount);
  const { parts, total } = addingUp(amounts, exactTotal, digits);
  const line = ({ text }, place) =>
    parts[place] !== 0 &&
    html(
      "li",
      { "data-tone": parts[place] < 0 ? "bad" : "good" },
      html("span", text),
      html("b", signed(parts[place], digits)),
    );
  return html(
    "ul.reasons",
    lines.map(line),
    html("li.total", html("span", name), html("b", fixed(total, digits))),
  );
}
