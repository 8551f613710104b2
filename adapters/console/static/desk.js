// Makes a board from the schemas and from whatever a desk adds to them. All of `desk` is optional:
//
//   words                  `fields` and `options` name the action's parts. `names`, `formats` and
//                          `notes` do so for the observation's, and a null name hides one.
//                          `endings` and `measures` are as in outcomes.js.
//   move(action, before)   A move in words, with what it saw
//   result(frames)         What the last move led to, as far as the player may know
//   rowInWords(row)        A row of the observation, for a menu
//   known(frames)          The observation to show, if it isn't just the latest
//   reveal(truth, frames)  What was hidden
//   picture(env, hands)    A drawing: {element, draw(frames), mark(chosen)}

import { deskBoard } from "./desk_board.js";
import { moves, rewardsChart } from "./moves.js";
import { observationView } from "./observation.js";
import { truthView } from "./truth.js";

export function boardOf(desk) {
  return {
    layout: "desks",
    words: desk.words,
    play: (game, table) => deskBoard(game, table, desk),
    charts: (_setup, steps, onPick) => rewardsChart(steps, 150, onPick),
    details(env) {
      const picture = desk.picture?.(env, null);
      return (frames) => {
        const { done } = frames.at(-1);
        const observation = desk.known?.(frames) ?? frames.at(-1).observation;
        const { summary, details } = observationView(observation, env, desk.words ?? {});
        picture?.draw(frames);
        return [
          moves(frames, desk),
          picture?.element,
          done && truthView(frames, desk),
          summary,
          details,
        ];
      };
    },
  };
}
