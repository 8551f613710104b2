// The page of `aepo shadow --site --port`. It only reads, every few seconds.

import { Refusal, request } from "../api.js";
import { fill, html } from "../dom.js";
import { attempt } from "../notice.js";
import { answer } from "../requests.js";
import { counted, duration, fixed, localZone, moment } from "../words.js";
import { MOST_ROWS, groupList } from "./group_list.js";
import { groupView } from "./group_view.js";

const EVERY_MS = 2000;
const PATIENCE_MS = 10_000;
const OLD_SECONDS = 180;

const [list, group] = [groupList(refresh), groupView()];
const headline = html("p.headline", { role: "status" });
const both = html("div.live", { hidden: true }, list.element, group.element);
const page = answer(headline, both);
let [asking, timer, heard, isChosenAnew] = [null, null, null, false];

const chosenKey = () => new URLSearchParams(location.hash.slice(1)).get("group");

/** What keeps the page from being about the present, for the tab's title and for the headline. */
function outage({ count, silent, silence_s: silence, newest_age_s: age }) {
  if (!count)
    return silence > OLD_SECONDS && ["No readings", `No reading has come in ${duration(silence)}.`];
  if (silent === count && silence > 60)
    return ["Source down", `The source is down: no reading has come for ${duration(silence)}.`];
  if (silent === count || age > OLD_SECONDS)
    return [`${duration(age)} old`, `The latest readings are ${duration(age)} old.`];
  return null;
}

function headlineOf(listed) {
  const { count, incidents, silent, slipping, groups } = listed;
  const [, warning] = outage(listed) || [];
  if (!count) return warning ?? "Waiting for the first readings.";
  if (silent === count) return `${warning} Nothing is known of its ${counted(count, "group")}.`;
  const counts = [
    counted(count, "group"),
    incidents ? `${fixed(incidents)} in an incident` : "none in an incident",
    silent && `${fixed(silent)} silent`,
    slipping && `${fixed(slipping)} heading for a breach`,
  ];
  const [limit, ...others] = new Set(groups.map((line) => line.max_wait_s));
  const isShared = !others.length && limit === listed.max_wait_s;
  const allowed = isShared ? ` A message may wait ${duration(limit)}.` : "";
  return `${warning ? `${warning} As of then: ` : ""}${counts.filter(Boolean).join(", ")}.${allowed}`;
}

/** With no group chosen, the worst is shown. */
async function read(signal) {
  const get = (path) => request(path, undefined, { signal });
  const listed = await get(list.isSearching() ? "groups" : `groups?limit=${MOST_ROWS}`);
  const key = chosenKey() ?? listed.groups[0]?.key;
  if (key === undefined) return { listed, detail: null };
  const detail = await get(`group?${new URLSearchParams({ key })}`).catch((error) =>
    error.status === 404 ? null : Promise.reject(error),
  );
  // A reading may have come between the two requests, and a group must not have two lags.
  const groups = listed.groups.map((line) => (line.key === detail?.key ? detail : line));
  return { listed: { ...listed, groups }, detail };
}

function draw({ listed, detail }) {
  const words = headlineOf(listed);
  if (headline.textContent !== words) fill(headline, words);
  const [trouble] = outage(listed) || [];
  if (trouble) headline.dataset.tone = "bad";
  else delete headline.dataset.tone;
  const count = listed.incidents ? `(${listed.incidents}) ` : "";
  document.title = `${count}${trouble ? `${trouble} · ` : ""}AEPO live`;
  both.hidden = !listed.count;
  // A narrow screen has room for one of the two.
  both.dataset.shows = chosenKey() !== null ? "group" : listed.count > 1 ? "list" : "both";
  list.draw(listed, detail?.key);
  group.draw(detail);
  if (isChosenAnew && chosenKey() !== null && !list.element.offsetParent) group.focus();
  isChosenAnew = false;
}

async function refresh() {
  clearTimeout(timer);
  asking?.abort();
  const mine = (asking = new AbortController());
  try {
    const reply = await read(AbortSignal.any([mine.signal, AbortSignal.timeout(PATIENCE_MS)]));
    if (asking !== mine) return;
    heard = Date.now() / 1000;
    page.settle();
    draw(reply);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (asking !== mine) return;
    if (error.code === "UNAUTHORIZED") {
      asking = null;
      page.outdate("Locked until the token is given.");
      return await attempt(() => Promise.reject(error), refresh);
    }
    const since = heard ? ` since ${moment(heard, localZone())}` : "";
    document.title = "No answer · AEPO live";
    page.outdate(`Out of date: aepo shadow has not answered${since}. Still trying.`);
  } finally {
    if (asking === mine) timer = setTimeout(refresh, EVERY_MS);
  }
}

fill(document.querySelector("main"), page.element);
addEventListener("hashchange", () => {
  isChosenAnew = true;
  refresh();
});
// A browser slows the timers of a hidden tab.
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
