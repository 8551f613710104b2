// Play: runs a game's requests one at a time, and hands the drawing to a board.

import { button, fill, html } from "./dom.js";
import { linkTo, named, rewriteLink } from "./link.js";
import { attempt, clearNotice, offerAction } from "./notice.js";
import { outcomeCard } from "./outcomes.js";
import { answer } from "./requests.js";
import { gameFor, replace, replacedMoves, save, unfinishedBeside } from "./saved_games.js";
import { counted, refusalInWords, setupInWords } from "./words.js";

const OTHER_GAMES_SHOWN = 4;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function playView() {
  const [stage, others] = [html("div.stage-of-play"), html("p.other-games")];
  const opened = answer(stage);
  const element = html("section", { "aria-label": "Play" }, others, opened.element);
  let [game, board, stepping] = [null, null, null];
  let queue = Promise.resolve();
  let waiting = 0;

  function inTurn(work) {
    element.ariaBusy = String(++waiting > 0);
    const turn = queue.then(work).finally(() => (element.ariaBusy = String(--waiting > 0)));
    queue = turn.catch(() => {});
    return turn;
  }

  /** Work for a game that has since been replaced is dropped. */
  function forThisGame(work) {
    const mine = game;
    const resume = () => open(true);
    return inTurn(() => mine === game && mine.playable && attempt(() => work(mine), resume));
  }

  function draw() {
    const { now, frames, grade, setup } = game;
    const link = linkTo("compare", named(setup));
    const controls = [
      button(".primary", "Play again", table.restart),
      html("a.button", { href: link }, "Watch the agents try"),
    ];
    const ending = now.done && outcomeCard(frames, grade, setup.env.board.words, controls);
    board.draw(ending);
    return ending;
  }

  function drawOtherGames() {
    const earlier = replacedMoves(game.setup).length;
    const links = unfinishedBeside(game.setup)
      .slice(0, OTHER_GAMES_SHOWN)
      .map((each) =>
        html("a", { href: each.link }, `${setupInWords(each)}, step ${each.actions.length}`),
      );
    const back = `The game before you started over, step ${earlier}`;
    const offers = [earlier > 0 && button(".quiet", back, bringBack), ...links].filter(Boolean);
    fill(others, offers.length > 0 && [html("span", "Go back to:"), offers]);
  }

  function setStepping(run) {
    stepping = run;
    stage.toggleAttribute("data-stepping", Boolean(run));
  }

  async function takeSteps(mine, run, choose, times, pace) {
    for (let left = times; left && stepping === run && mine.playable; left--) {
      const began = performance.now();
      try {
        await mine.step(await choose());
      } catch (error) {
        if (!error.isMistake) throw error;
        return mine === game && board.refuse(refusalInWords(error.message));
      }
      if (mine !== game) return mine === gameFor(mine.setup) && save(mine);
      save(mine);
      const ending = draw();
      if (ending) return ending.focus();
      if (pace && stepping === run) await pause(began + pace() - performance.now());
    }
  }

  /** What a board may ask for. */
  const table = {
    /**
     * Takes `times` steps, at most one every `pace()` ms, and asks `choose` afresh for each. While
     * steps are under way, asking for more does nothing.
     */
    async step(choose, times = 1, pace = null) {
      if (stepping || !opened.isCurrent()) return;
      if (!game.inStep && !game.now.done) return open(true);
      const run = {};
      setStepping(run);
      try {
        await forThisGame((mine) => takeSteps(mine, run, choose, times, pace));
      } finally {
        if (stepping === run) setStepping(null);
      }
    },
    stop: () => setStepping(null),
    consult: forThisGame,
    restart() {
      const steps = game.actions.length;
      if (!steps) return;
      begin(replace(game, []), true);
      const detail = `The game of ${counted(steps, "step")} is kept until you start over again.`;
      offerAction("You have started over.", detail, "Bring it back", bringBack);
    },
  };

  function bringBack() {
    clearNotice();
    begin(replace(game, replacedMoves(game.setup)), true);
  }

  function open(focus) {
    const mine = game;
    const start = (signal, progress) =>
      inTurn(() => signal.aborted || mine.start(signal, progress));
    const show = () => {
      clearNotice("trouble");
      if (board.element.parentNode !== stage) fill(stage, board.element);
      if (mine.actions.length) save(mine);
      const ending = draw();
      if (focus) (ending || board).focus();
    };
    return opened.ask(start, show, { waiting: "Setting up…" });
  }

  function begin(next, focus) {
    table.stop();
    if (next !== game) [game, board] = [next, next.setup.env.board.play(next, table)];
    drawOtherGames();
    return open(focus);
  }

  return {
    element,
    needsSetup: true,
    show(setup) {
      rewriteLink("play", named(setup));
      return begin(gameFor(setup), false);
    },
    leave() {
      table.stop();
      opened.outdate("");
    },
    onKey: (event) => board?.onKey?.(event),
  };
}
