// What a desk hid, shown once its episode has ended.

import { html, table } from "./dom.js";
import { isRecord } from "./schema.js";
import { brief, title } from "./words.js";

const TONES = { Right: "good", Wrong: "bad", Missed: "warn" };

/** `mark` is "Right", "Wrong" or "Missed". Any other is shown without a colour. */
export const judged = (mark, why) =>
  html(
    "span.judged",
    html("span.badge", { "data-tone": TONES[mark] ?? "plain" }, mark),
    why && ` ${why}`,
  );

/** A table under its heading, or nothing if it has no rows. */
export const listing = (heading, columns, rows) =>
  rows.length > 0 &&
  html(
    "section",
    html("h3", heading),
    html(
      "div.scrolls",
      { tabindex: 0, role: "group", "aria-label": heading },
      table(columns, rows),
    ),
  );

function labelled(name, value) {
  if (isRecord(value)) {
    const rows = Object.entries(value).map(([key, item]) => [title(key), brief(item)]);
    return listing(title(name), ["Name", "Value"], rows);
  }
  if (Array.isArray(value) && value.length && value.every(isRecord)) {
    const rows = value.map((row) => Object.values(row).map(brief));
    return listing(title(name), Object.keys(value[0]).map(title), rows);
  }
  return html("p", html("strong", `${title(name)}: `), brief(value));
}

export function truthView(frames, desk) {
  const { truth } = frames.at(-1).info;
  if (!truth) return null;
  const parts =
    desk.reveal?.(truth, frames) ?? Object.entries(truth).map((each) => labelled(...each));
  return html("section.card.truth", html("h2", "What was hidden"), parts);
}
