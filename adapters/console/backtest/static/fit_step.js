// Step 2: the site, how well it fits, and what the recording couldn't show.

import { chart } from "../chart.js";
import { afterPause, clearProblems, control, editor, listing, put } from "../controls.js";
import { button, fill, html } from "../dom.js";
import { answer } from "../requests.js";
import { number, title } from "../words.js";
import { figures, lagLine, toneOf, verdict } from "./parts.js";

function replayChart({ title: name, x, zone, rows: [recorded, replayed] }) {
  const drawn = chart({ height: 220 });
  const series = [lagLine(recorded, "recorded", "ink")];
  if (replayed) series.push(lagLine(replayed, "model", "first"));
  drawn.draw({ title: `Lag in ${name}`, x, zone, series });
  return drawn.element;
}

function throughputChart({ sizes, flat_out, low, high, sustainable }) {
  const drawn = chart({ height: 170 });
  drawn.draw({
    title: "Messages a second, by the number of consumers",
    x: sizes,
    formatX: number,
    format: (rate) => number(Number(rate.toPrecision(3))),
    series: [
      { name: "flat out", values: flat_out, low, high, tone: "first" },
      { name: "keeps up with", values: sustainable, tone: "second" },
    ],
  });
  return drawn.element;
}

export function fitStep(work) {
  const { state } = work;
  const content = html("div.stack");
  const result = answer(content);
  const soon = afterPause(ask);
  const edited = () => {
    result.outdate();
    soon(700);
  };
  const fields = [
    work.field("partitions", "Partitions", "", "Assumed if the rows don't show them", edited),
    work.field(
      "start_delay",
      "Start delay",
      "such as 40s",
      "From asking for a consumer until it joins",
      edited,
    ),
  ];
  const text = editor(16, (site) => useSite(site, edited));
  const given = html(
    "div.stack",
    html("h3", "What you know"),
    html(
      "div.settings",
      fields.map((it) => it.element),
    ),
  );
  const own = html(
    "div.stack",
    html("h3", "Your own site is in use"),
    html("p.muted", "It stays as it is when you change the recording."),
    html(
      "div.buttons",
      button("", "Fit a new one instead", () => useSite(null, ask)),
    ),
  );
  const side = html(
    "section.card",
    given,
    own,
    html(
      "details",
      html("summary", "The site as text"),
      control("site", "Site", text, "Edit a value to ask what a faster start or call would do."),
    ),
  );
  const element = html("div.beside.fitting", side, result.element);
  let drawn = null;

  function useSite(site, then) {
    if (site === null) work.chooseSite(null);
    state.site = site;
    work.changed();
    const hadFocus = element.contains(document.activeElement);
    showChoices();
    then();
    if (hadFocus && document.activeElement !== text) element.focus({ preventScroll: true });
  }

  function showChoices() {
    [given.hidden, own.hidden] = [state.site !== null, state.site === null];
    fields.forEach((it) => it.show());
    if (state.site !== null) put(text, state.site);
  }

  function draw(reply) {
    const shown = work.recording.reply()?.partitions;
    fields[0].input.placeholder = shown ? `${shown}, from the rows` : "such as 12";
    put(text, reply.site);
    if (drawn === (drawn = reply)) return;
    const { trust, findings, unknown, numbers, replays, throughput, command } = reply;
    const isOwn = !command;
    const keep = () => {
      work.chooseSite(reply.site);
      useSite(reply.site, () => work.go("recording"));
    };
    const rows = numbers.map((it) => [
      [title(it.name), html("small", it.meaning)],
      it.value,
      it.interval,
      it.source,
    ]);
    fill(
      content,
      verdict(
        toneOf(trust.holds),
        trust.sentence,
        isOwn && "That is from when this site was fitted. The chart holds it against these files.",
        button(".primary", "Next: try runbooks", () => work.go("runbooks")),
      ),
      html(
        "section.card",
        listing("What it found", findings),
        listing("What it couldn't learn", unknown),
      ),
      html(
        "section.card",
        html("h3", "What happened, and the model's replay of it"),
        replays.map(replayChart),
        html(
          "p.muted",
          "The model is given the recorded traffic and group sizes, and works out the lag. Its band is meant to hold the real lag nine times in ten.",
          !isOwn && " It was fitted to these rows, so it will do worse on others.",
        ),
        !isOwn &&
          html("div.buttons", button("", "Keep this site, and test it on other files", keep)),
      ),
      html(
        "section.card",
        throughputChart(throughput),
        html(
          "details",
          html("summary", "The site's numbers"),
          figures(["Value", "Nine times in ten", "Source"], rows),
        ),
      ),
    );
  }

  function ask() {
    soon.cancel();
    clearProblems(element);
    work.ask(result, work.fit, draw, { waiting: "Fitting…" });
  }

  return {
    element,
    enter() {
      showChoices();
      ask();
    },
    leave() {
      soon.cancel();
      result.outdate();
    },
  };
}
