// The moves of this tab's games, so that no game is lost to a reload, another seed or a stray click.

import { Game } from "./game.js";
import { kept } from "./kept.js";
import { linkTo, named } from "./link.js";

const MOST_GAMES = 20;

/** The latest first. Each is `{link, env, task, seed, actions, done, replaced}`. */
const saved = kept("games", []);
const loaded = new Map();

const linkOf = (setup) => linkTo("play", named(setup));
const savedAs = (link) => saved.get().find((each) => each.link === link);

export function gameFor(setup) {
  const link = linkOf(setup);
  if (!loaded.has(link)) loaded.set(link, new Game(setup, savedAs(link)?.actions));
  if (loaded.size > MOST_GAMES) loaded.delete([...loaded.keys()].find((each) => each !== link));
  return loaded.get(link);
}

/** `replaced` holds the moves of the game that was there before the player started over. */
export function save({ setup, actions, now }, replaced = replacedMoves(setup)) {
  const link = linkOf(setup);
  const others = saved.get().filter((each) => each.link !== link);
  const entry = { link, ...named(setup), actions: [...actions], done: now?.done, replaced };
  saved.set([entry, ...others].slice(0, MOST_GAMES));
}

export const replacedMoves = (setup) => savedAs(linkOf(setup))?.replaced ?? [];

/** Puts a game with these moves in the place of `game`, which can be brought back. */
export function replace(game, actions) {
  const next = new Game(game.setup, actions);
  loaded.set(linkOf(game.setup), next);
  save(next, game.actions.length ? game.actions : actions.length ? [] : undefined);
  return next;
}

export const hasMoves = (settings) => savedAs(linkTo("play", settings))?.actions.length > 0;

export const unfinishedBeside = (setup) =>
  saved
    .get()
    .filter(({ link, actions, done }) => actions.length && !done && link !== linkOf(setup));
