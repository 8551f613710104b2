// The runbooks as text, one at a time.

import { TONES } from "../chart.js";
import { control, editor, put, textInput } from "../controls.js";
import { button, fill, html } from "../dom.js";
import { MAX_RUNBOOKS } from "./work.js";

const PASTE_HERE =
  "Paste your autoscaler and its Deployment here, or Prometheus alert rules, or write rules in TOML.";

/** `edited(isTyping)` follows each change. */
export function runbookEditor(work, edited) {
  const { state } = work;
  const [tabs, panels, adding] = [html("div.runbook-tabs"), html("div"), html("div.buttons")];
  const none = html("p.muted", "Add the file that sizes your group, or drop it on this page.");
  let starters = [];

  function choose(place) {
    state.editing = place;
    work.changed();
    [...tabs.children].forEach((tab, at) => (tab.ariaPressed = String(at === place)));
    [...panels.children].forEach((panel, at) => (panel.hidden = at !== place));
  }

  function add(runbook) {
    work.addRunbook(runbook);
    show();
    panels.lastChild.querySelector("textarea").focus();
    edited();
  }

  function remove(place) {
    state.runbooks.splice(place, 1);
    state.editing = Math.max(0, place - 1);
    show();
    adding.firstChild.focus();
    edited();
  }

  function panelOf(runbook, place) {
    const change = (key) => (value) => {
      runbook[key] = value;
      fill(tabs.children[place], runbook.name || "unnamed");
      work.changed();
      edited(true);
    };
    const [name, text] = [textInput("", change("name")), editor(17, change("text"))];
    put(name, runbook.name);
    put(Object.assign(text, { placeholder: PASTE_HERE }), runbook.text);
    const removal = () =>
      (!runbook.text.trim() || confirm(`Remove ${runbook.name}?`)) && remove(place);
    return html(
      "div.stack",
      control(`runbook-${place}`, "Runbook", text),
      html("div.naming", control(`name-${place}`, "Name", name), button("", "Remove", removal)),
    );
  }

  function showAdding() {
    const offers = [{ title: "Paste your own", name: "mine", text: "" }, ...starters];
    const isFull = state.runbooks.length >= MAX_RUNBOOKS;
    const buttons = offers.map((it) => button(".small", `+ ${it.title}`, () => add(it)));
    fill(adding, isFull ? html("small", `${MAX_RUNBOOKS} is the most at a time.`) : buttons);
  }

  function show() {
    const tabOf = ({ name }, at) =>
      button(".small", name || "unnamed", () => choose(at), { "data-tone": TONES[at] });
    fill(tabs, state.runbooks.map(tabOf));
    fill(panels, state.runbooks.map(panelOf));
    none.hidden = state.runbooks.length > 0;
    tabs.hidden = panels.hidden = !none.hidden;
    showAdding();
    choose(state.editing);
  }

  // A refusal may be about one that isn't showing.
  panels.addEventListener("reveal", ({ target }) =>
    choose([...panels.children].findIndex((panel) => panel.contains(target))),
  );
  return {
    element: html("section.card", html("h3", "Runbooks"), none, tabs, panels, adding),
    show,
    offer(given) {
      if (JSON.stringify(given) === JSON.stringify(starters)) return;
      starters = given;
      showAdding();
    },
  };
}
