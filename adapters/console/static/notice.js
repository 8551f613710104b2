// Says what went wrong, and offers the way on.

import { Refusal, hasToken, useToken } from "./api.js";
import { button, field, fill, html } from "./dom.js";

const region = document.getElementById("notice");

const TROUBLES = {
  UNREACHABLE: () => [
    "The server is not answering.",
    "It may have stopped. Nothing on this page is lost.",
    "Try again",
  ],
  SESSION_ERROR: () => [
    "Your session has expired.",
    "It was idle for too long, or the server restarted. Your moves can be played back into a new one.",
    "Resume",
  ],
  CAPACITY_REACHED: (detail) => ["The server is full.", `It says: ${detail}.`, "Try again"],
};
const otherTrouble = (detail) => ["The server could not do that:", `${detail}.`, "Try again"];

/** Given a `kind`, it clears only a notice of that kind: "trouble" or "news". */
export function clearNotice(kind) {
  if (!kind || region.dataset.kind === kind) fill(region);
}

function show(heading, detail, control, kind = "trouble") {
  region.dataset.kind = kind;
  delete region.dataset.code;
  fill(region, html("div.notice", html("p", html("strong", heading), " ", detail), control));
}

const dismiss = () => button("", "Dismiss", () => clearNotice());

export const tell = (heading, detail) => show(heading, detail, dismiss(), "news");

export const offerAction = (heading, detail, label, act) =>
  show(heading, detail, html("div.buttons", button("", label, act), dismiss()), "news");

function askForToken(retry) {
  const input = html("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    useToken(input.value);
    retry();
  };
  show(
    hasToken() ? "That token was refused." : "This server needs its token.",
    "It is the AEPO_TOKEN that the server was started with, and is kept in this tab only.",
    html("form", { onsubmit }, field("Token", input), html("button.primary", "Unlock")),
  );
  input.focus();
}

/** Runs `work`. If the server refuses or is gone, explains, and lets the user run `retry`. */
export async function attempt(work, retry = () => attempt(work)) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const again = () => {
      clearNotice();
      retry();
    };
    if (error.code === "UNAUTHORIZED") return askForToken(again);
    const [heading, detail, label] = (TROUBLES[error.code] ?? otherTrouble)(error.message);
    const control = button(".primary", label, again);
    show(heading, detail, control);
    region.dataset.code = error.code;
    control.focus();
  }
}

addEventListener("answered", () => region.dataset.code === "UNREACHABLE" && clearNotice());
