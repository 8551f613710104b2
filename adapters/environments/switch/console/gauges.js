// The pipeline's dashboard, what is going on in words, and a step's money.

import { html } from "../dom.js";
import { limitMeter, meter, stage, sum, toneOf } from "../stages.js";
import { duration, fixed, percent } from "../words.js";

export const MONEY = {
  fees: "Fees earned",
  fraud: "Fraud",
  turned_away: "Customers turned away",
  abandoned: "Customers shed, failed or tired of waiting",
  verification: "Verifying",
  consumers: "Consumers",
  shards: "Shards",
  rails: "Other rails",
};

/** By kind: its name, its tone and what it does. */
export const INCIDENTS = {
  sale: ["Sale", "fourth", "More customers are paying than usual."],
  botnet: ["Botnet", "third", "Some of the payments are fraud."],
  slow: ["Slow bank", "warn", "Each call takes longer, so each consumer does less."],
  congested: ["Congested bank", "warn", "It can take few calls, and more make it slower still."],
  flaky: ["Flaky bank", "warn", "Many calls fail, though it has room for more."],
  stall: ["Bank stall", "bad", "Calls barely return, and the queue is filling."],
};

// When a gauge changes colour. These are for the eye, and no rule of the game depends on them.
const TIMES_USUAL = { warning: 1.4, limit: 2.5 };
const SHARE = { warning: 0.1, limit: 0.25 };
const CONTENTION = { warning: 0.3, limit: 0.6 };

const share = (value) => percent(Math.round(value * 100) / 100);
export const perSecond = (seen, timesUsual) => timesUsual * seen.usual_per_s;

/** A payment's way through the switch, from left to right, as an agent sees it. */
export function stages({ observation: seen }) {
  const worst = (...tones) => ["bad", "warn", "good"].find((tone) => tones.includes(tone));
  const patience = { warning: seen.patience_s / 2, limit: seen.patience_s };
  const starting = seen.asked !== seen.consumers && `${seen.asked} asked for`;
  return html(
    "ol.stages",
    { "aria-label": "The dashboard" },
    stage(
      "Arriving",
      `${fixed(perSecond(seen, seen.load))}/s`,
      toneOf(seen.load, TIMES_USUAL),
      limitMeter(seen.load, TIMES_USUAL.limit),
      `${fixed(seen.load, 1)}× usual, ${share(seen.repeats)} repeats`,
    ),
    stage(
      "Risky payments",
      share(seen.risky),
      worst(toneOf(seen.risky, SHARE), toneOf(seen.fraud, SHARE)),
      meter(seen.risky),
      `Fraud takes ${share(seen.fraud)} of fees`,
    ),
    stage(
      "Wait in the queue",
      duration(seen.wait_s),
      toneOf(seen.wait_s, patience),
      limitMeter(seen.wait_s, seen.patience_s),
      `Lag ${fixed(seen.lag)}`,
    ),
    stage(
      "Consumers",
      `${seen.consumers} of ${seen.partitions}`,
      starting ? "warn" : "good",
      meter(seen.consumers / seen.partitions),
      starting || `Handling ${fixed(perSecond(seen, seen.consumed))}/s`,
    ),
    stage(
      "Database waits",
      share(seen.contention),
      toneOf(seen.contention, CONTENTION),
      meter(seen.contention),
      `Of the time, on ${seen.shards} shard${seen.shards === 1 ? "" : "s"}`,
    ),
    stage(
      "Bank call",
      `${fixed(1000 * seen.slowdown * seen.usual_call_s)} ms`,
      worst(toneOf(seen.slowdown, TIMES_USUAL), toneOf(seen.bank_errors, SHARE)),
      limitMeter(seen.slowdown, TIMES_USUAL.limit),
      `${fixed(seen.slowdown, 1)}× usual, ${share(seen.bank_errors)} fail`,
    ),
  );
}

/** The incidents that the dashboard of this step is about. A player learns of none any sooner. */
export const incidentsAt = (frames, step) =>
  frames[step - frames[step].panel.steps_late]?.panel.incidents ?? [];

/** `{name, tone, text}`. The name stays the same for as long as the trouble does. */
export function situationAt(frames, step) {
  const { observation: seen, panel } = frames[step];
  const incidents = incidentsAt(frames, step).map((kind) => INCIDENTS[kind]);
  const repeats = `${share(seen.repeats)} of what arrives is customers trying again`;
  if (incidents.length) {
    const texts = incidents.map(([, , text]) => text);
    return {
      name: incidents.map(([name]) => name).join(" + "),
      tone: incidents.at(-1)[1],
      text: [...texts, ...(panel.retry_storm ? [`Already ${repeats}.`] : [])].join(" "),
    };
  }
  if (panel.retry_storm) {
    const text = `The cause is over, but ${repeats}, and the consumers are busy with payments that nobody is waiting for. Let in fewer than they handle until the queue has drained.`;
    return { name: "Retry storm", tone: "bad", text };
  }
  if (seen.wait_s > seen.patience_s)
    return { name: "Backlog", tone: "warn", text: "Customers wait too long, and are giving up." };
  if (seen.admit < 1) {
    const text = `The wait is short, and you still turn ${share(1 - seen.admit)} of the payments away.`;
    return { name: "Queue drained", tone: "warn", text };
  }
  const text = `Customers are served in time. Half would give up at a wait of ${duration(seen.patience_s)}.`;
  return { name: "Calm", tone: "good", text, isCalm: true };
}

export function earnings({ info, reward, panel: { usual_fees: fees, customers } }) {
  const { fees: earned, ...costs } = info.reward_breakdown;
  // Fees that were never earned are most of a bad step's loss, so they get a line of their own.
  const unserved = Math.max(0, customers - earned * fees);
  const lines = [
    { text: "Fees on offer", amount: earned * fees + unserved },
    { text: "Fees not earned", amount: -unserved },
    ...Object.entries(costs).map(([name, cost]) => ({ text: MONEY[name], amount: cost * fees })),
  ];
  return sum(lines, "Profit, in fees", reward * fees, 0);
}
