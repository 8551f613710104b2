// Backtest: its screen is loaded when it is first opened.

import { remembered } from "./api.js";
import { fill, html } from "./dom.js";

export function backtestView() {
  const element = html("section.backtest", { "aria-label": "Backtest" });
  let [opening, visits] = [null, 0];

  async function open() {
    const { scripts, ...limits } = await remembered("backtest/screens");
    const screen = await (await import(`./${scripts.pipeline}`)).screen(limits);
    fill(element, screen.element);
    return screen;
  }

  return {
    element,
    async show(_setup, given) {
      const visit = ++visits;
      if (!opening) (opening = open()).catch(() => (opening = null));
      const screen = await opening;
      if (visit === visits) screen.show(given);
    },
  };
}
