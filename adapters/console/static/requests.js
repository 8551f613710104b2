// How every screen waits for the server, so that what it shows is what was last asked for.

import { Refusal } from "./api.js";
import { button, fill, html } from "./dom.js";
import { attempt } from "./notice.js";

/**
 * A part of the page that shows the answer to a request. Place `element`, which wraps `content`.
 *
 *   const report = answer(html("section.card"));
 *   report.ask((signal) => request(path, body, { signal }), (reply) => draw(reply));
 *
 * From the moment of asking until the answer is drawn, the content is dimmed, can't be used, and
 * says why. A newer question drops the older one. After a failure it stays out of date.
 */
export function answer(...content) {
  const body = html("div.answer-body", content);
  const note = html("p.answer-note", { role: "status" });
  const element = html("div.answer", note, body);
  let asking = null;

  function mark(state, ...words) {
    element.dataset.state = state;
    element.ariaBusy = String(state === "waiting");
    body.inert = state !== "current";
    fill(note, words);
  }

  /** Call it when an input changes and nothing is asked yet. It drops a request under way. */
  function outdate(why = "Out of date: the settings have changed.") {
    asking?.abort();
    asking = null;
    mark("stale", why);
  }

  /**
   * `work(signal, progress)` fetches, and may call `progress(words, share)`. `show(reply)` draws.
   * Options: `waiting` is what to say meanwhile; `cancellable` offers a Cancel button; `refused`
   * takes the message when the input was at fault, to put it beside its cause.
   * It resolves to whether the answer was shown.
   */
  async function ask(work, show, options = {}) {
    const { waiting = "Working…", cancellable = false, refused } = options;
    asking?.abort();
    const mine = (asking = new AbortController());
    const [words, bar] = [html("span", waiting), html("progress", { hidden: true })];
    const again = () => asking === mine && ask(work, show, options);
    const cancel = () => {
      mine.abort();
      mark("stale", "Cancelled.", button(".small", "Start again", again));
    };
    const progress = (text, share) => {
      fill(words, text);
      Object.assign(bar, { hidden: share === undefined, value: share ?? 0 });
    };
    mark("waiting", words, bar, cancellable && button(".small", "Cancel", cancel));
    let shown = false;
    await attempt(async () => {
      try {
        const reply = await work(mine.signal, progress);
        if (mine.signal.aborted) return;
        mark("current");
        show(reply);
        shown = true;
      } catch (error) {
        if (mine.signal.aborted) return;
        const isMistake = error instanceof Refusal && error.isMistake;
        const why = isMistake && !refused ? `${error.message}.` : "it could not be worked out.";
        mark("failed", `No current result: ${why}`);
        if (!isMistake) throw error;
        refused?.(error.message);
      }
    }, again);
    return shown;
  }

  mark("current");
  return {
    element,
    ask,
    outdate,
    /** For content that was restored or emptied, and so needs no request. */
    settle() {
      outdate();
      mark("current");
    },
    isCurrent: () => element.dataset.state === "current",
  };
}

/** A handler that ignores its button until `work` has ended, and shows that it is waiting. */
export function once(work) {
  let working = false;
  return async (event) => {
    event?.preventDefault();
    if (working) return;
    const control = event?.submitter ?? event?.currentTarget;
    working = true;
    control?.setAttribute("aria-busy", "true");
    try {
      await work(event);
    } finally {
      working = false;
      control?.removeAttribute("aria-busy");
    }
  };
}

// A double click or a held key presses a button once, whatever has come under it meanwhile.
// A control that is meant to be pressed again and again says so with `data-repeats`.
function ignoreRepeat(event) {
  const control = event.target.closest?.("button, a.button, [role=button]");
  if (!control) return;
  const isClick = event.type === "click";
  const repeated = isClick ? event.detail > 1 : event.repeat && event.key === "Enter";
  const disabled = isClick && control.ariaDisabled === "true";
  if (!disabled && (!repeated || control.hasAttribute("data-repeats"))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}
for (const type of ["click", "keydown"]) addEventListener(type, ignoreRepeat, { capture: true });
