// The board of an environment that brings none of its own. `play` draws a game in Play, and
// `details` and `charts` draw a policy's lane and both policies' curves in Compare.

import { boardOf } from "./desk.js";

export const { layout, words, play, details, charts } = boardOf({});
