// Each partition's lag as a bar, with the wait of its oldest message.

import { html } from "../dom.js";
import { duration, fixed } from "../words.js";
import { placeOf } from "./standing.js";

const MOST_SHOWN = 48;

export function partitionLags({ partitions, max_wait_s: limit }) {
  const worst = new Set(
    partitions.toSorted((one, other) => other.wait_s - one.wait_s).slice(0, MOST_SHOWN),
  );
  const shown = partitions.filter((each) => worst.has(each));
  const most = Math.max(1, ...shown.map(({ lag }) => lag));
  const hasTopics = shown.some(({ topic }) => topic !== shown[0].topic);

  function row(each) {
    const { topic, partition, lag, wait_s: wait, silent_s: silent } = each;
    const tone = silent ? "third" : wait > limit ? "bad" : "first";
    return html(
      "li",
      { "data-tone": tone, title: placeOf(each) },
      html("span.name", hasTopics ? `${topic} ${partition}` : `#${partition}`),
      html("span.bar", html("i", { style: `width: ${(100 * Math.max(lag, 0)) / most}%` })),
      html("span", fixed(lag)),
      html("span", silent ? "not read" : duration(wait)),
    );
  }

  const rest = partitions.length - shown.length;
  return [
    html("ol.partitions", { "data-topics": hasTopics }, shown.map(row)),
    rest > 0 && html("p.muted", `And ${fixed(rest)} more, in none of which the wait is longer.`),
  ];
}
