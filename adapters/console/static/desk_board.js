// Playing a desk: the observation, a form for the action, and at the end what was hidden.

import { actionForm } from "./action_form.js";
import { button, fill, html } from "./dom.js";
import { moveInWords, moves, rewardsChart } from "./moves.js";
import { observationView } from "./observation.js";
import { rulesCard } from "./rules_card.js";
import { stepBar } from "./step_bar.js";
import { truthView } from "./truth.js";

export function deskBoard(game, table, desk) {
  const { env, task } = game.setup;
  const { words = {} } = desk;
  const { lines, effects = {} } = env.legend.rules?.[task.name] ?? {};
  const fields = actionForm(env, words, effects, markChoice);
  const picture = desk.picture?.(env, { pick: fields.pick, act });
  const rewards = rewardsChart(task.max_steps, 110);
  const [standing, summary, details, ending, log, hidden] = [
    "p.standing",
    "div",
    "div",
    "div",
    "div",
    "div",
  ].map((each) => html(each));
  const go = html("button.primary", "Step");
  const bar = stepBar(go);
  const form = html(
    "form.card.controls",
    { "aria-label": "Action", onsubmit },
    html("header", html("h2", "Your action"), button(".quiet", "Start over", table.restart)),
    !lines && html("p.muted", env.schema.action.description),
    fields.element,
    bar.element,
  );
  const element = html(
    "div.board.desk",
    html(
      "div.main",
      lines && rulesCard(env, lines),
      !picture && hidden,
      html(
        "section.card.seen",
        { "aria-label": "Observation" },
        standing,
        summary,
        picture?.element ?? details,
      ),
      picture && hidden,
      picture && html("section.card.found", { "aria-label": "What has been found" }, details),
    ),
    html(
      "div.side",
      form,
      ending,
      html("section.card.log", html("h2", "Your moves"), rewards.element, log),
    ),
  );
  let drawn = null;

  function act(action) {
    return table.step(() => action);
  }

  function onsubmit(event) {
    event.preventDefault();
    const missing = fields.missing();
    if (!missing) return act(fields.read());
    bar.refuse(`Choose the ${missing.label.toLowerCase()} first.`);
    missing.focus();
  }

  function pick(name, id) {
    fields.pick(name, id);
    (fields.missing() ?? go).focus({ preventScroll: true });
  }

  function markChoice() {
    const { frames, now } = game;
    for (const control of element.querySelectorAll("[data-field]")) {
      const { field, id } = control.dataset;
      control.ariaPressed = String(String(fields.chosen(field)) === id);
    }
    picture?.mark(fields.chosen);
    const steps = frames.length - 1;
    if (!fields.missing())
      bar.say("Next: ", html("strong", moveInWords(fields.read(), frames, desk)));
    else if (!steps) bar.say("Choose an action, and take a step.");
    else {
      const did = moveInWords(now.action, frames.slice(0, -1), desk);
      bar.say(html("strong", `Step ${steps}: ${did}. `), desk.result?.(frames));
    }
  }

  return {
    element,
    draw(outcome) {
      const { frames, now } = game;
      if (drawn === now) return fill(ending, outcome);
      drawn = now;
      const observation = desk.known?.(frames) ?? now.observation;
      const seen = observationView(observation, env, words, outcome ? null : pick);
      form.hidden = Boolean(outcome);
      fill(ending, outcome);
      fill(hidden, outcome && truthView(frames, desk));
      fill(
        standing,
        html("span", "Step ", html("strong", frames.length - 1), ` of ${task.max_steps}`),
        !lines && html("span", env.schema.observation.description),
      );
      fill(summary, seen.summary);
      fill(details, seen.details);
      fill(log, moves(frames, desk));
      picture?.draw(frames);
      rewards.draw([{ frames, tone: "first" }]);
      fields.next(({ list, key }) =>
        observation[list].map((row) => [row[key], desk.rowInWords?.(row) ?? String(row[key])]),
      );
    },
    focus: () => go.focus({ preventScroll: true }),
    refuse: (message) => bar.refuse(`${message} That cost nothing.`),
  };
}
