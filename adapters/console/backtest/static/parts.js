// Pieces that several steps draw.

import { html } from "../dom.js";

export const toneOf = (holds) => (holds === null ? "warn" : holds ? "good" : "bad");

export const verdict = (tone, words, note, ...rest) =>
  html(
    "div.verdict",
    { "data-tone": tone },
    html("p", { role: "status" }, words, note && html("small", note)),
    rest,
  );

/** On a narrow screen each row becomes a card, so that no column is hidden. */
export function figures(headings, rows) {
  const row = ([first, ...cells]) =>
    html(
      "tr",
      html("th", { scope: "row" }, first),
      cells.map((cell, at) => html("td", { "data-title": headings[at] }, html("span", cell))),
    );
  const head = html(
    "tr",
    html("td"),
    headings.map((it) => html("th", { scope: "col" }, it)),
  );
  return html("table.figures", html("thead", head), html("tbody", rows.map(row)));
}

export const lagLine = (row, name, tone) => ({
  name,
  tone,
  values: row.lag,
  low: row.lag_low,
  high: row.lag_high,
});
