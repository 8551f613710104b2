// A group's line of advice, in words.

import { html } from "../dom.js";
import { duration, fixed, percent, title } from "../words.js";

const STATE_TONES = {
  stalled: "bad",
  growing: "warn",
  rebalancing: "fourth",
  draining: "second",
  inactive: "plain",
};
const CAUSES = {
  traffic: "More traffic",
  "slow-consumers": "Slower consumers",
  "hot-partition": "A hot partition",
  "stuck-partition": "A stuck partition",
  "consumers-lost": "Consumers were lost",
  rebalances: "Repeated rebalances",
  replay: "A replay",
};

export const nameOf = ({ series, key }) => Object.values(series).join(" · ") || key;
export const linkToGroup = (key) => `#${new URLSearchParams({ group: key })}`;
export const secondsOf = (time) => Date.parse(time) / 1000;
export const hasIncident = ({ incident }) => Boolean(incident) && incident.event !== "closed";

export const causeOf = ({ cause }) => CAUSES[cause] ?? "Cause unknown";
export const placeOf = ({ topic, partition }) =>
  `partition ${partition}${topic ? ` of ${topic}` : ""}`;

/** What isn't known is a dash, and never a zero. */
export const known = (value, format = fixed) => (value === null ? "–" : format(value));

const causeBadge = (incident) => (incident.cause in CAUSES ? [[causeOf(incident), "plain"]] : []);

/** As `[words, tone]`. A group that has fallen silent is in no known state. */
export function conditionsOf(line) {
  const state = line.stale
    ? [`Silent for ${duration(line.age_s)}`, "third"]
    : [
        title(line.state ?? (hasIncident(line) ? "not read" : "not known yet")),
        STATE_TONES[line.state] ?? (line.state ? "good" : "plain"),
      ];
  return hasIncident(line) ? [["Incident", "bad"], state, ...causeBadge(line.incident)] : [state];
}

export const toned = (selector, [words, tone]) => html(selector, { "data-tone": tone }, words);

export const isChange = ({ advice, consumers }) =>
  advice.consumers !== consumers || advice.admit < 1;

export function adviceInWords(line) {
  const { advice, consumers } = line;
  const size = `${fixed(advice.consumers)} consumer${advice.consumers === 1 ? "" : "s"}`;
  const from = consumers === null ? "" : ` from ${fixed(consumers)}`;
  const sizing = advice.consumers === consumers ? `Keep ${size}` : `Go${from} to ${size}`;
  return `${sizing}${advice.admit < 1 ? `, and let in ${percent(advice.admit)}` : ""}.`;
}

export function forecastInWords({ forecast, max_wait_s: limit }) {
  const {
    horizon_s: horizon,
    lag,
    interval,
    breach_in_s: breach,
    drained_in_s: drained,
  } = forecast;
  const [low, high] = interval.map((end) => fixed(end));
  const range = low === high ? "" : ` (${low} to ${high})`;
  const guess = { "no-change": "“no change”", "straight-line": "a straight line" }[forecast.method];
  return [
    `The lag in ${duration(horizon)} would be about ${fixed(lag)}${range}.`,
    guess && `That is by ${guess}, which has lately been the best guess here.`,
    breach === 0 && `The wait is over the limit of ${duration(limit)} already.`,
    breach > 0 && `The wait would pass the limit of ${duration(limit)} in ${duration(breach)}.`,
    drained > 0 && `The backlog would be gone in ${duration(drained)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export const scoreInWords = (score) =>
  `Its forecasts (${fixed(score.forecasts)} so far) have been off by ${fixed(score.error)} messages` +
  ` on average. “No change” was off by ${fixed(score.no_change_error)}, and a straight line by` +
  ` ${fixed(score.straight_line_error)}. The range held ${percent(score.inside_interval)} of the outcomes.`;
