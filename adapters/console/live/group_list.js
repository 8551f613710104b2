// Every group, the worst first.

import { fill, html, table } from "../dom.js";
import { keeping } from "../kept.js";
import { duration, fixed, percent } from "../words.js";
import { conditionsOf, isChange, known, linkToGroup, nameOf, toned } from "./standing.js";

export const MOST_ROWS = 100;

function sizeCell(line) {
  const now = known(line.consumers);
  if (!line.advice) return [now, html("small", " → ?")];
  if (!isChange(line)) return now;
  const { consumers, admit } = line.advice;
  return html("strong", `${now} → ${fixed(consumers)}`, admit < 1 && ` at ${percent(admit)}`);
}

function breachCell({ forecast }) {
  const breach = forecast?.breach_in_s ?? null;
  if (breach === null) return "–";
  return toned("span", breach ? [`in ${duration(breach)}`, "warn"] : ["over", "bad"]);
}

/** A group is found by its name, its state or its incident's cause. */
const wordsOf = (line) => [nameOf(line), ...conditionsOf(line).map(([words]) => words)].join(" ");

function groupRow(first) {
  const link = html("a", { href: linkToGroup(first.key) }, nameOf(first));
  const [state, ...cells] = ["small", "td", "td", "td", "td"].map((each) => html(each));
  return {
    link,
    element: html("tr", html("th", { scope: "row" }, link, state), cells),
    draw(line) {
      const wait = known(line.wait_s, duration);
      const figures = [
        known(line.lag),
        line.wait_s > line.max_wait_s ? toned("span", [wait, "bad"]) : wait,
        breachCell(line),
        sizeCell(line),
      ];
      fill(
        state,
        conditionsOf(line).map((each, place) => [place ? " · " : "", toned("span", each)]),
      );
      cells.forEach((cell, place) => fill(cell, line.stale ? "–" : figures[place]));
    },
  };
}

export function groupList(onSearch) {
  const search = keeping(
    "live-search",
    html("input", { type: "text", placeholder: "Find a group", "aria-label": "Find a group" }),
  );
  search.addEventListener("input", onSearch);
  const grid = table(["Group", "Lag", "Wait", "Breach", "Consumers"], []);
  const [body] = grid.tBodies;
  const more = html("p.muted");
  const sought = () => search.value.trim().toLowerCase();
  // A row lasts from one reading to the next, so that it keeps the focus and a click isn't lost.
  let rows = new Map();

  function arrange(elements) {
    if (elements.length === body.rows.length && elements.every((it, at) => it === body.rows[at]))
      return;
    const focused = body.contains(document.activeElement) && document.activeElement;
    fill(body, elements);
    if (focused) focused.focus({ preventScroll: true });
  }

  return {
    element: html(
      "section.card.groups",
      { "aria-label": "Groups, the worst first" },
      search,
      html("div.scrolls", grid),
      more,
    ),
    isSearching: () => sought() !== "",
    draw({ groups, count }, shownKey) {
      const found = groups.filter((line) => wordsOf(line).toLowerCase().includes(sought()));
      const lines = found.slice(0, MOST_ROWS);
      rows = new Map(lines.map((line) => [line.key, rows.get(line.key) ?? groupRow(line)]));
      for (const line of lines) {
        rows.get(line.key).draw(line);
        rows.get(line.key).link.ariaCurrent = line.key === shownKey ? "true" : null;
      }
      arrange([...rows.values()].map(({ element }) => element));
      const rest = (sought() ? found.length : count) - lines.length;
      const note =
        rest > 0
          ? `And ${fixed(rest)} more, none of them worse.`
          : !lines.length && sought() && "No group has that in its name or its state.";
      more.hidden = !note;
      fill(more, note);
    },
  };
}
