// What charts drawn above one another share: the stretch in view, and the place pointed at.

import { button, html } from "./dom.js";

const ZOOM = 2;

export function chartGroup() {
  const members = new Map();
  const each = (call) => members.forEach(call);
  const zoomButton = (label, name, act) =>
    button(".small", label, act, { "aria-label": name, title: name, "data-repeats": true });
  const closer = zoomButton("+", "Zoom in", () => group.zoom(1 / ZOOM));
  const further = zoomButton("−", "Zoom out", () => group.zoom(ZOOM));
  const [earlier, later] = [
    zoomButton("‹", "Look earlier", () => group.pan(-0.5)),
    zoomButton("›", "Look later", () => group.pan(0.5)),
  ];
  const all = button(".small", "Show all", () => group.show(null));
  const offerWayBack = () => {
    for (const control of [further, earlier, later, all]) control.ariaDisabled = !group.zoomed;
  };

  const group = {
    /** `[from, to]`, or null while everything is in view. */
    zoomed: null,
    pointed: null,
    controls: html("div.zoom", { role: "group", "aria-label": "Zoom" }, [
      earlier,
      further,
      closer,
      later,
      all,
    ]),

    /** A member is `{whole, closest, rescale(), point()}`, and is known by its element. */
    join(element, member) {
      members.set(element, member);
    },

    /** Charts that have been taken off the page don't stretch the others. */
    whole() {
      const placed = [...members].filter(([element]) => element.isConnected);
      const ends = (placed.length ? placed : [...members]).flatMap(([, { whole }]) => whole);
      return [Math.min(...ends), Math.max(...ends)];
    },

    /** The zoomed stretch, as long as the data still reaches it. */
    view() {
      const [first, last] = group.whole();
      const inside = group.zoomed && group.zoomed[0] < last && group.zoomed[1] > first;
      return inside ? group.zoomed : [first, last];
    },

    show(stretch) {
      const [first, last] = group.whole();
      const closest = Math.min(...[...members.values()].map((member) => member.closest));
      const length = stretch && Math.max(closest, stretch[1] - stretch[0]);
      const from = stretch && Math.max(first, Math.min(last - length, stretch[0]));
      group.zoomed = stretch && length < last - first ? [from, from + length] : null;
      offerWayBack();
      each((member) => member.rescale());
    },

    zoom(factor, around = group.pointed) {
      const [from, to] = group.view();
      const centre = around !== null && around >= from && around <= to ? around : (from + to) / 2;
      group.show([centre - (centre - from) * factor, centre + (to - centre) * factor]);
    },

    pan(share) {
      const [from, to] = group.view();
      group.show([from, to].map((end) => end + (to - from) * share));
    },

    point(at) {
      group.pointed = at;
      each((member) => member.point());
    },
  };
  offerWayBack();
  return group;
}
