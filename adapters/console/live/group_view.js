// One group: what to do and why, how it stands, its past and its forecast.

import { fill, html, table } from "../dom.js";
import { clock, duration, fixed, localZone, moment } from "../words.js";
import { groupCharts } from "./group_charts.js";
import { partitionLags } from "./partition_lags.js";
import {
  adviceInWords,
  causeOf,
  conditionsOf,
  forecastInWords,
  hasIncident,
  isChange,
  known,
  nameOf,
  placeOf,
  scoreInWords,
  secondsOf,
  toned,
} from "./standing.js";

const SHORT_TIME = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" };

const bullets = (lines) =>
  html(
    "ul",
    lines.map((line) => html("li", line)),
  );

const callout = (tone, heading, lines) =>
  html("div.situation", { "data-tone": tone }, html("strong", heading), bullets(lines));

function advice(line) {
  if (line.stale)
    return callout("third", "No advice.", [
      `No reading has come for ${duration(line.age_s)}. The charts end with the last one.`,
    ]);
  if (!line.advice) return callout("plain", "No advice.", line.reasons);
  const pages = line.advice.pages.map((text) => `The runbook would page: ${text}.`);
  const tone = isChange(line) ? "first" : "plain";
  return callout(tone, `Advice: ${adviceInWords(line)}`, [...line.advice.reasons, ...pages]);
}

/** `why` is of the last reading, and is dated if that is old. */
function incidentCallout({ incident, stale, time }) {
  const at = (when) => clock(secondsOf(when), localZone(), SHORT_TIME);
  const where = incident.partition ? `, in ${placeOf(incident.partition)}` : "";
  const isLocal = incident.cause.endsWith("-partition");
  const evidence = incident.evidence.join(" ");
  const cause = `${causeOf(incident)}${isLocal ? where : ""}`;
  return callout("bad", `Incident since ${at(incident.opened)}. ${cause}.`, [
    stale ? `As of ${at(time)}: ${incident.why}` : incident.why,
    ...(evidence ? [`How it began: ${evidence}`] : []),
  ]);
}

function tiles(line) {
  const perSecond = (rate) => `${fixed(rate, rate < 10 ? 1 : 0)}/s`;
  const figures = {
    Lag: known(line.lag),
    [line.wait_is_estimate ? "Wait, from totals" : "Wait"]: known(line.wait_s, duration),
    Produced: known(line.produced_per_s, perSecond),
    Consumed: known(line.consumed_per_s, perSecond),
    Consumers: known(line.consumers),
  };
  const tile = ([name, value]) => html("div.tile", html("dt", name), html("dd", value));
  return html("dl.tiles", Object.entries(figures).map(tile));
}

function incidentTable(incidents) {
  const row = ({ opened, closed, peak_lag: peak, longest_wait_s: wait, cause }) => [
    clock(secondsOf(opened), localZone(), SHORT_TIME),
    closed ? duration(secondsOf(closed) - secondsOf(opened)) : "Still open",
    causeOf({ cause }),
    fixed(peak),
    known(wait, duration),
  ];
  const headings = ["Opened", "Lasted", "Cause", "Peak lag", "Longest wait"];
  return html("div.scrolls", table(headings, incidents.map(row).reverse()));
}

const part = (heading, ...content) => html("div", html("h3", heading), content);

/** Leaves what hasn't changed alone, so that its text can be selected. */
function update(element, ...children) {
  const next = fill(element.cloneNode(), children);
  if (!next.isEqualNode(element)) fill(element, [...next.childNodes]);
}

export function groupView() {
  const [name, badges, read] = [html("h2", { tabindex: -1 }), html("span.buttons"), html("small")];
  const [above, below] = [html("div.told"), html("div.told")];
  const charts = groupCharts();
  const toList = html("a.to-list", { href: "#" }, "‹ All groups");
  const element = html(
    "section.card.group",
    { "aria-label": "The chosen group" },
    html("header", toList, name, badges, read),
    above,
    charts.element,
    below,
  );
  let shownKey = null;

  function drawMissing() {
    update(name, "No such group");
    update(
      above,
      html("p", "It was never read here, or was silent for so long that it was dropped."),
    );
    for (const each of [badges, read, below]) update(each);
  }

  /** `line` is a reply of /group, or null if there is no such group. */
  function draw(line) {
    charts.element.hidden = !line;
    if (!line) return drawMissing();
    const { stale, forecast, partitions, incidents, score, warnings } = line;
    update(name, nameOf(line));
    update(
      badges,
      conditionsOf(line).map((each) => toned("span.badge", each)),
    );
    update(read, `Last read ${moment(secondsOf(line.time), localZone())}`);
    update(
      above,
      hasIncident(line) && incidentCallout(line),
      advice(line),
      warnings.length > 0 && callout("warn", "Take care.", warnings),
      !stale && tiles(line),
      !stale && forecast && part("If nothing is done", forecastInWords(line)),
      !stale && partitions.length > 0 && part("Lag and wait by partition", partitionLags(line)),
    );
    update(
      below,
      score && part("How far to trust the forecast", scoreInWords(score)),
      incidents.length > 0 && part("Recent incidents", incidentTable(incidents)),
    );
    charts.draw(line);
    if (shownKey !== line.key) charts.reset();
    shownKey = line.key;
  }

  return { element, draw, focus: () => name.focus() };
}
