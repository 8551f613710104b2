// On call, as a game day: the page, the six tools, their replies, and at the end what was wrong.

import { chart, TONES } from "../chart.js";
import { button, field, fill, html, offer } from "../dom.js";
import { stepBar } from "../step_bar.js";
import { number, percent, title } from "../words.js";
import { truthOf, unservedChart } from "./truth.js";

const sheet = new URL("board.css", import.meta.url);
document.head.append(html("link", { rel: "stylesheet", href: sheet.href }));

const LABELS = { promql: "PromQL", second_service: "Second cause's service" };
const FIRST_VALUES = { promql: "sum by (consumergroup) (kafka_consumergroup_lag)" };

export const layout = "desks";
export const words = {
  endings: {
    resolved: ["Resolved", "ink"],
    out_of_time: ["Out of time", "warn"],
    out_of_calls: ["Out of calls", "warn"],
  },
  measures: {
    saved: ["Money, against the oracle", percent],
    diagnosis: ["Diagnosis", percent],
    harm: ["Harm, of a shift's fees", percent],
    made_worse: null,
    minutes_to_mitigate: ["Minutes to mitigate", number],
  },
};

function plotOf({ minutes, lines }) {
  const plot = chart({ height: 170 });
  const tone = (place) => TONES[place] ?? "plain";
  const series = lines.map((line, place) => ({
    values: line.values,
    name: place < TONES.length ? line.name : undefined,
    tone: tone(place),
  }));
  plot.draw({ title: "Result", x: minutes, formatX: (at) => `${number(at)} min`, series });
  return plot.element;
}

function entry({ action, observation, panel }) {
  const given = Object.values(action.arguments).join(" ");
  return html(
    "section.card.call",
    html("h2", title(action.tool_name), " ", html("code", given)),
    panel.lines.length > 0 && plotOf(panel),
    html(observation.failed ? "pre.error" : "pre", { tabindex: 0 }, observation.text),
  );
}

function control(name, about, required) {
  if (about.enum) {
    return offer(html("select", { name, required }), ["", ...about.enum], "");
  }
  if (name === "promql") {
    return html("textarea", { name, required, rows: 3, spellcheck: "false" }, FIRST_VALUES[name]);
  }
  const kind = about.type === "number" ? { type: "number", step: "any" } : { spellcheck: "false" };
  const limits = { min: about.minimum, max: about.maximum, autocapitalize: "off" };
  return html("input", { name, required, placeholder: about.description, ...kind, ...limits });
}

/** A set of fields for each tool. Only the chosen tool's are shown and sent. */
function toolForm(tools) {
  const sets = Object.entries(tools).map(([tool, { properties, required }]) =>
    html(
      "fieldset.arguments",
      { name: tool },
      Object.entries(properties).map(([name, about]) =>
        field(LABELS[name] ?? title(name), control(name, about, required.includes(name))),
      ),
    ),
  );
  const tabs = sets.map((set) => button(".small", title(set.name), () => choose(set)));
  let chosen = null;

  function choose(set) {
    chosen = set;
    sets.forEach((each, place) => {
      each.hidden = each.disabled = each !== set;
      tabs[place].ariaPressed = String(each === set);
    });
  }

  choose(sets[0]);
  return {
    element: [html("div.tools", { role: "group", "aria-label": "Tool" }, tabs), sets],
    read() {
      const given = [...chosen.elements].filter((each) => each.value !== "");
      const pairs = given.map((each) => [each.name, each.value]);
      return { tool_name: chosen.name, arguments: Object.fromEntries(pairs) };
    },
  };
}

export function play(game, table) {
  const tools = toolForm(game.setup.env.legend.tools);
  const go = html("button.primary", "Call");
  const bar = stepBar(go);
  const [page, briefing, calls, ending, truth] = ["p", "pre", "div.calls", "div", "div"].map(
    (each) => html(each),
  );
  const onsubmit = (event) => {
    event.preventDefault();
    table.step(tools.read);
  };
  const form = html(
    "form.card.controls",
    { "aria-label": "Action", onsubmit },
    html("header", html("h2", "Your tools"), button(".quiet", "Start over", table.restart)),
    tools.element,
    bar.element,
  );
  const element = html(
    "div.board.desk.on-call",
    html(
      "div.main",
      html("section.card.page", { "aria-label": "Page" }, page),
      html("details.card.rules", html("summary", "The briefing: your goal and tools"), briefing),
      truth,
      calls,
    ),
    html("div.side", form, ending),
  );

  return {
    element,
    draw(outcome) {
      const { frames, now } = game;
      fill(page, frames[0].observation.text);
      fill(briefing, frames[0].observation.briefing);
      for (const frame of frames.slice(calls.childElementCount + 1)) calls.prepend(entry(frame));
      form.hidden = Boolean(outcome);
      fill(ending, outcome);
      fill(truth, outcome && truthOf(now.info.truth));
      const left = `${number(now.panel.minutes_left)} min are left`;
      bar.say(`It is ${now.panel.time}, and ${left}. Calls made: ${frames.length - 1}.`);
    },
    focus: () => go.focus({ preventScroll: true }),
    refuse: bar.refuse,
  };
}

export function details() {
  const drawn = new WeakMap();
  const once = (frame) => drawn.get(frame) ?? drawn.set(frame, entry(frame)).get(frame);
  return (frames) =>
    html(
      "div.on-call.calls",
      frames.at(-1).done && truthOf(frames.at(-1).info.truth),
      frames.slice(1).reverse().map(once),
      html("p.page", frames[0].observation.text),
    );
}

/** What happened is sealed until a lane's shift is over. */
export function charts() {
  const element = html("div");
  return {
    element,
    draw(players) {
      const ended = players.filter(({ frames }) => frames.at(-1).done);
      const lanes = ended.map(({ frames, name, tone }) => ({ ...frames.at(-1).info, name, tone }));
      const waiting = html("p.muted", "What happened is shown once a shift is over.");
      fill(element, lanes.length ? unservedChart(lanes) : waiting);
    },
  };
}
