// An action that is several decisions at once: its controls, an agent's advice, and a lane of
// Compare. A decision is {name, title, note, options}, and an option {title, effect, alone}.

import { button, fill, html, key, offer } from "./dom.js";
import { keeping, kept } from "./kept.js";
import { title } from "./words.js";

export const choicesInWords = (action, decisions) =>
  decisions.map(({ name, options }) => options[action[name]].alone ?? options[action[name]].title);

function groupOf({ name, title: heading, note, options }, place) {
  const option = ({ title: label, effect }, value) =>
    html(
      "label.option",
      html("input", { type: "radio", name, value, checked: value === 0 }),
      html("span", label),
      effect && html("small", effect),
    );
  return html(
    "fieldset.decision",
    html("legend", key(place + 1), heading, note && html("small", note)),
    html("div.options", options.map(option)),
  );
}

/** Place `groups` in a form, which hears of every change that the player makes. */
export function decisionsOf(decisions) {
  const groups = decisions.map(groupOf);
  const inputs = groups.map((group) => [...group.querySelectorAll("input")]);
  const picked = (place) => inputs[place].findIndex(({ checked }) => checked);
  function cycle(place) {
    const next = inputs[place][(picked(place) + 1) % inputs[place].length];
    next.checked = true;
    next.dispatchEvent(new Event("change", { bubbles: true }));
  }
  return {
    groups,
    keys: Object.fromEntries(decisions.map((_, place) => [place + 1, () => cycle(place)])),
    chosen: () => Object.fromEntries(decisions.map(({ name }, place) => [name, picked(place)])),
    set(action) {
      for (const input of inputs.flat())
        if (action[input.name] === Number(input.value)) input.checked = true;
    },
    inWords: (action) => choicesInWords(action, decisions),
    mark(advice) {
      for (const { parentNode, name, value } of inputs.flat())
        parentNode.classList.toggle("advised", advice?.[name] === Number(value));
    },
  };
}

/** `onToggle` is called when advice is turned on or off, and `follow` takes the agent's step. */
export function adviser(game, decisions, onToggle, follow) {
  const isAsked = kept("asking", false);
  const agents = game.setup.env.legend.policies.map((name) => [name, title(name)]);
  const policy = keeping("agent", offer(html("select", { "aria-label": "Agent" }), agents));
  const told = html("p.advice.unseen", { role: "status" });
  const toggler = button("", ["What would the agent do?", key("A")], toggle, {
    "aria-pressed": String(isAsked.get()),
  });
  const take = button(".agent", ["Take its step", key("F")], follow, { "data-repeats": true });
  const advising = html("div.advising", { hidden: true }, told, html("div.buttons", policy, take));

  const ask = async () => (await game.ask("advice", { policy: policy.value })).action;

  function toggle() {
    isAsked.set(!isAsked.get());
    toggler.ariaPressed = String(isAsked.get());
    onToggle();
  }

  return {
    elements: [toggler, advising],
    keys: { a: toggle, f: follow },
    isAsked: isAsked.get,
    ask,
    /** Sets the controls to the agent's choice, and gives it. */
    async adopt() {
      const action = await ask();
      decisions.set(action);
      return action;
    },
    show(advice) {
      toggler.ariaPressed = String(isAsked.get());
      advising.hidden = !advice;
      fill(told, advice && `The agent would choose: ${decisions.inWords(advice).join(", ")}`);
      decisions.mark(advice);
    },
  };
}

/**
 * A policy's last step beside what it saw, with the choices marked that its rival didn't make.
 * `choices(frames)` gives the last step's in words, `gauges(frames, isNext)` draws the last of the
 * frames, and `reasons(frame)` what it earned.
 */
export const laneOf = (choices, gauges, reasons) => (frames, rivals) => {
  if (frames.length === 1) return gauges(frames, true);
  const theirs = rivals.length === frames.length && choices(rivals);
  const chip = (words, place) =>
    html(theirs && theirs[place] !== words ? "li.differs" : "li", words);
  return [
    html("div", html("h3", `At step ${frames.length - 1} it saw`), gauges(frames.slice(0, -1))),
    html("div", html("h3", "It chose"), html("ul.chips", choices(frames).map(chip))),
    html("div", html("h3", "It earned"), reasons(frames.at(-1))),
  ];
};
