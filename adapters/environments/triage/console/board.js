// Alert triage's board: its words, and each answer held against the truth.

import { boardOf } from "../desk.js";
import { html } from "../dom.js";
import { judged, listing } from "../truth.js";
import { counted, fixed, percent, title } from "../words.js";

const severity = (value) => fixed(value, 2);

const named = {
  fields: { alert_id: "Alert", action_type: "Response" },
  names: {
    id: "Alert",
    visible_severity: "Severity",
    alert_type: "Type",
    system_load: "Load",
    resource_budget: "Investigations left",
    failures_count: "Failures",
    queue_length: null,
    time_remaining: null,
    episode_step: null,
    failures_this_step: null,
  },
  formats: {
    visible_severity: severity,
    confidence: (share) => `${fixed(100 * share)}%`,
    alert_type: title,
    system_load: percent,
    resource_budget: (left) => (left === null ? "No limit" : String(left)),
  },
  notes: {
    alerts: "The worst-looking first",
    visible_severity: "a noisy reading",
    confidence: "the higher, the less noise",
    age: "steps waited",
  },
  endings: {
    outage: ["Too many failures", "bad"],
    cried_wolf: ["Too many false pages", "bad"],
  },
  measures: {
    correct_action_rate: ["Steps with the right response"],
    resolved_score: ["Severity resolved", percent],
    resource_efficiency: ["Investigations well spent", percent],
    chain_detection_rate: ["Chains stopped"],
    system_failures: ["Failures"],
    stability_score: ["Stability", percent],
    recall_rate: ["Incidents caught"],
    precision_rate: ["Pages that were real"],
    false_positives: ["False pages"],
  },
};

const rowInWords = (alert) =>
  `${alert.id}: ${title(alert.alert_type)}, ${severity(alert.visible_severity)}`;

function move({ alert_id: id, action_type: response }, before) {
  const alert = before.at(-1).observation.alerts.find((each) => each.id === id);
  if (!alert) return "Let the step pass";
  return `${title(response)} ${id} (${alert.alert_type}, read ${severity(alert.visible_severity)})`;
}

function result(frames) {
  const { action, observation } = frames.at(-1);
  const { failures_this_step: failures, queue_length: waiting, alerts } = observation;
  const kept = alerts.find((each) => each.id === action.alert_id);
  const reading = kept && `${kept.confidence === 1 ? "It is" : "It now reads"} `;
  const failed =
    failures > 0 && html("strong", { "data-tone": "bad" }, `${counted(failures, "new failure")}. `);
  return [
    kept && `${reading}${severity(kept.visible_severity)}. `,
    failed,
    `${counted(waiting, "alert")} waiting.`,
  ];
}

/** By id, each alert as it was last seen, and the last response that it got. */
function alertsOf(frames) {
  const alerts = new Map();
  for (const { action, observation } of frames) {
    if (action?.alert_id) alerts.get(action.alert_id).response = action.action_type;
    for (const alert of observation.alerts)
      alerts.set(alert.id, { ...alerts.get(alert.id), ...alert });
  }
  return [...alerts.values()].sort((one, other) => one.id.slice(1) - other.id.slice(1));
}

const firstCells = (alert) => [rowInWords(alert), title(alert.response ?? "none")];

function revealChains(truth, frames) {
  const truly = new Map(truth.true_severities);
  const right = new Map(truth.processed_alerts.map((each) => [each.alert_id, each.action_correct]));
  const waiting = frames.at(-1).observation.alerts.map(({ id }) => id);
  const chained = truth.correlation_groups.flat();
  const row = (alert) => {
    const isFalse = truth.false_positives.includes(alert.id);
    const unanswered = waiting.includes(alert.id) ? "Waiting" : isFalse ? "Timed out" : "Missed";
    const answered = alert.response && alert.response !== "DELAY";
    const kind = isFalse ? ", a false alarm" : chained.includes(alert.id) ? ", in a chain" : "";
    const mark = answered ? (right.get(alert.id) ? "Right" : "Wrong") : unanswered;
    return [...firstCells(alert), judged(mark), severity(truly.get(alert.id)) + kind];
  };
  const seen = alertsOf(frames).filter(({ id }) => truly.has(id));
  const chains = truth.correlation_groups.map((ids, place) => [place + 1, ids.join(" → ")]);
  return [
    html("p", "Every chain began with an alert about the ", html("strong", truth.weak_spot), "."),
    listing(
      "Each alert",
      ["Alert, as read", "Response", "Verdict", "True severity"],
      seen.map(row),
    ),
    listing("The chains", ["Chain", "Its alerts"], chains),
  ];
}

function revealMonitors(truth, frames) {
  const monitors = Object.entries(truth.resting_levels).map(([name, level]) => [
    title(name),
    severity(level),
    truth.sound_monitors.includes(name) ? "Sound" : "Flapping",
  ]);
  const row = (alert) => {
    const [real, paged] = [truth.incidents.includes(alert.id), alert.response === "ESCALATE"];
    const mark = real === paged ? "Right" : real ? "Missed" : "Wrong";
    return [...firstCells(alert), judged(mark), real ? "An incident" : "Noise"];
  };
  return [
    listing("The monitors", ["Monitor", "Reads at rest", "At the end"], monitors),
    listing(
      "Each alert",
      ["Alert, as read", "Response", "Verdict", "It was"],
      alertsOf(frames).map(row),
    ),
  ];
}

const reveal = (truth, frames) => (truth.incidents ? revealMonitors : revealChains)(truth, frames);

export const { layout, words, play, details, charts } = boardOf({
  words: named,
  move,
  result,
  rowInWords,
  reveal,
});
