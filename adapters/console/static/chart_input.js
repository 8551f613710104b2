// Pointing at a chart and zooming it, alike with a mouse, fingers and keys.

const LEAST_DRAG_PX = 8;
const MOVES_ACROSS = 100;

export const KEYS_HELP =
  "Arrow keys read the values, plus and minus zoom, and 0 shows everything again.";

/** Dragging zooms to a stretch, two fingers zoom and pan, and a tap picks a place. */
export function followPointer(plot, group, pick) {
  const { over } = plot;
  const pressed = new Map();
  let [start, pinched] = [null, null];
  const leftOf = ({ clientX }) =>
    Math.max(0, Math.min(over.clientWidth, clientX - over.getBoundingClientRect().left));
  const at = (left) => plot.posToVal(left, "x");
  const select = (one, other) =>
    plot.setSelect(
      { left: Math.min(one, other), width: Math.abs(one - other), height: over.clientHeight },
      false,
    );

  function pinch() {
    const [one, other] = pressed.values();
    const perPixel = (pinched[1] - pinched[0]) / (other - one);
    const from = pinched[0] - one * perPixel;
    if (perPixel > 0 && perPixel < Infinity) group.show([from, from + over.clientWidth * perPixel]);
  }

  function release(event) {
    pressed.delete(event.pointerId);
    select(0, 0);
    [start, pinched] = [null, null];
  }

  over.onpointerdown = (event) => {
    if (event.button) return;
    over.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, leftOf(event));
    start = pressed.size === 1 ? leftOf(event) : null;
    pinched = pressed.size === 2 ? [...pressed.values()].map(at) : null;
    select(0, 0);
  };
  over.onpointermove = (event) => {
    if (pressed.has(event.pointerId)) pressed.set(event.pointerId, leftOf(event));
    if (pinched) return pinch();
    if (start !== null) select(start, leftOf(event));
    group.point(at(leftOf(event)));
  };
  over.onpointerup = (event) => {
    const [from, to] = [start, leftOf(event)];
    release(event);
    if (from === null) return;
    if (Math.abs(to - from) >= LEAST_DRAG_PX) {
      return group.show([at(Math.min(from, to)), at(Math.max(from, to))]);
    }
    pick(at(to));
  };
  over.onpointercancel = (event) => {
    release(event);
    group.point(null);
  };
  // A finger always leaves when it is lifted, and what it pointed at should stay to be read.
  over.onpointerleave = (event) => event.pointerType === "mouse" && group.point(null);
  over.ondblclick = () => group.show(null);
}

/** `from` is the place that the arrows move on from. Says whether the key was one of ours. */
export function followKey(event, plot, group, from, pick) {
  const [xs] = plot.data;
  if (!xs.length || event.ctrlKey || event.metaKey || event.altKey) return false;
  const [first, last] = group.view();
  const inView = plot.valToIdx(last) - plot.valToIdx(first);
  const stride = event.shiftKey ? 1 : Math.max(1, Math.floor(inView / MOVES_ACROSS / 3));
  const here = plot.valToIdx(from ?? last);
  const go = (index) => {
    const at = xs[Math.max(0, Math.min(xs.length - 1, index))];
    if (at < first || at > last) group.pan((at - (first + last) / 2) / (last - first));
    pick(at);
  };
  const act = {
    ArrowLeft: () => go(here - stride),
    ArrowRight: () => go(here + stride),
    Home: () => go(0),
    End: () => go(xs.length - 1),
    "+": () => group.zoom(0.5, from),
    "=": () => group.zoom(0.5, from),
    "-": () => group.zoom(2, from),
    0: () => group.show(null),
    Escape: () => group.show(null),
  }[event.key];
  act?.();
  return Boolean(act);
}
