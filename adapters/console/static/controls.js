// The backtest screen's controls, and how a refusal is put beside the one that can mend it.

import { button, fill, html } from "./dom.js";

let ids = 0;

/** A labelled input that the server can name. */
export function control(name, label, input, hint) {
  input.id ||= `control-${++ids}`;
  const note = hint && html("small", { id: `${input.id}-hint` }, hint);
  if (note) input.setAttribute("aria-describedby", note.id);
  return html(
    "div.control",
    { "data-control": name },
    html("label", { for: input.id }, label),
    input,
    note,
  );
}

const PLAIN = { spellcheck: "false", autocapitalize: "off", autocomplete: "off" };

export const textInput = (placeholder, changed) =>
  html("input", { type: "text", placeholder, ...PLAIN, oninput: (it) => changed(it.target.value) });

export const editor = (rows, changed) =>
  html("textarea", { rows, wrap: "off", ...PLAIN, oninput: (it) => changed(it.target.value) });

/** Setting a value again would move the caret of someone who is typing. */
export function put(input, value) {
  const text = String(value ?? "");
  if (input.value !== text.replace(/\r\n?/g, "\n")) input.value = text;
}

export const sentence = (words) => (/[.?]$/.test(words) ? words : `${words}.`);
// A message may start with a file's name, which keeps its case.
const capital = (words) =>
  words.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));

export function clearProblems(root) {
  for (const note of root.querySelectorAll("[data-control] > .problem")) note.remove();
  for (const input of root.querySelectorAll("[aria-invalid]")) {
    input.removeAttribute("aria-invalid");
    input.removeAttribute("aria-errormessage");
  }
}

const inputOf = (place) => place.querySelector("textarea, select, input:not([hidden]), button");

/** Gives the control's element, or null if it has none under `root`. */
export function showProblem(root, { control: name, detail }) {
  const place = name && root.querySelector(`[data-control="${CSS.escape(name)}"]`);
  if (!place) return null;
  place.querySelector(":scope > .problem")?.remove();
  const note = html("p.error.problem", { id: `problem-${++ids}`, role: "alert" });
  place.append(fill(note, sentence(capital(detail))));
  inputOf(place).ariaInvalid = "true";
  inputOf(place).setAttribute("aria-errormessage", note.id);
  for (let fold = place; (fold = fold.parentElement?.closest("details"));) fold.open = true;
  return place;
}

export function goTo(place) {
  place.dispatchEvent(new Event("reveal", { bubbles: true }));
  inputOf(place).focus({ preventScroll: true });
  place.scrollIntoView({ block: "center" });
}

/**
 * `result.ask`, for a job whose refusals name a control. `options.pointAt(problem)` puts the
 * message beside that control, and gives a function that takes the user there, or nothing.
 */
export function askJob(result, work, show, { pointAt, ...options }) {
  let named = null;
  const noting = (signal, progress) =>
    work(signal, progress).catch((error) => {
      if (!signal.aborted) named = error.control;
      throw error;
    });
  const refused = (detail) => {
    const go = pointAt({ control: named, detail });
    const words = html("span", `No result: ${sentence(detail)}`);
    result.outdate([words, go && button(".small", "Show me", go)]);
  };
  return result.ask(noting, show, { cancellable: true, refused, ...options });
}

/** Calls `act` once its input has been left alone for a moment. */
export function afterPause(act) {
  let timer = null;
  const later = (milliseconds = 450) => {
    clearTimeout(timer);
    timer = setTimeout(act, milliseconds);
  };
  return Object.assign(later, { cancel: () => clearTimeout(timer) });
}

export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const saveButton = (name, content) =>
  button("", `Download ${name}`, () => download(name, content));

export function commandBox(text) {
  const said = html("small", { role: "status" });
  // A line that broke at a hyphen would show a flag that doesn't exist.
  const words = text.split(/(\s+)/).map((part, at) => (at % 2 ? part : html("span", part)));
  const code = html("pre", { tabindex: 0, role: "group", "aria-label": "Command" }, words);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      fill(said, "Copied.");
    } catch {
      getSelection().selectAllChildren(code); // A page on plain HTTP is given no clipboard.
      fill(said, "Selected: copy it with your keyboard or menu.");
    }
  }
  return html("div.command", code, html("div.buttons", button(".small", "Copy", copy), said));
}

export const listing = (heading, sentences = []) =>
  sentences.length > 0 &&
  html(
    "section.listing",
    html("h3", heading),
    html(
      "ul",
      sentences.map((each) => html("li", each)),
    ),
  );
