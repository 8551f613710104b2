// Choosing the rules, the task and the seed.

import { describe, environmentPaths } from "./api.js";
import { button, field, fill, html, offer } from "./dom.js";
import { kept } from "./kept.js";
import { tell } from "./notice.js";
import { environmentTitle } from "./words.js";

const SHOWCASE_TASK = "hard";
const RANDOM_SEEDS = 100_000;

const lastTasks = kept("tasks", {});

const isSeed = (text) => /^\d+$/.test(text) && Number.isSafeInteger(Number(text));

/** What a link asks for if the server has it, and otherwise the usual, with a word to say so. */
export function choose(what, asked, choices, usual) {
  if (asked === undefined || choices.includes(asked)) return asked ?? usual;
  tell(`There is no ${what} “${asked.slice(0, 40)}” here.`, `This is ${usual} instead.`);
  return usual;
}

export async function resolveSetup(given) {
  const names = Object.keys(await environmentPaths());
  const env = await describe(choose("environment", given.env, names, names[0]));
  const tasks = env.tasks.map((task) => task.name);
  const liked = [given.like, lastTasks.get()[env.name], env.board.showcase, SHOWCASE_TASK];
  const usual = liked.find((name) => tasks.includes(name)) ?? tasks[0];
  const task = env.tasks[tasks.indexOf(choose("task", given.task, tasks, usual))];
  const seeds = isSeed(given.seed) ? [given.seed] : [];
  const seed = Number(choose("seed", given.seed, seeds, task.first_graded_seed));
  lastTasks.update({ [env.name]: task.name });
  return { names, env, task, seed };
}

export function setupBar(onChange) {
  // Other rules may not have this task, so it is only a wish.
  const env = html("select", {
    onchange: () => onChange({ env: env.value, like: task.value, seed: seed.defaultValue }),
  });
  const task = html("select", { onchange: () => submit() });
  const seed = html("input", {
    type: "text",
    inputmode: "numeric",
    size: 7,
    oninput: () => seed.setCustomValidity(""),
    onchange: () => submit(),
    // Leaving the box hands the keys back to the game.
    onkeydown(event) {
      if (event.key !== "Enter") return;
      event.stopPropagation();
      if (submit()) seed.blur();
    },
  });
  const summary = html("p.summary");

  function submit() {
    const valid = isSeed(seed.value.trim());
    seed.setCustomValidity(
      valid ? "" : "A seed is a whole number, from 0 to 9,007,199,254,740,991.",
    );
    if (seed.reportValidity())
      onChange({ env: env.value, task: task.value, seed: seed.value.trim() });
    return valid;
  }

  function shuffle() {
    seed.value = Math.floor(Math.random() * RANDOM_SEEDS);
    submit();
  }

  return {
    element: html(
      "section.setup",
      { "aria-label": "Episode" },
      field("Rules", env),
      field("Task", task),
      field("Seed", seed),
      button(".shuffle", ["↻", html("span", "Shuffle")], shuffle, {
        "aria-label": "Shuffle the seed",
        "data-repeats": true,
      }),
      summary,
    ),
    show(setup) {
      offer(
        env,
        setup.names.map((name) => [name, environmentTitle(name)]),
        setup.env.name,
      );
      offer(
        task,
        setup.env.tasks.map(({ name }) => [name, environmentTitle(name)]),
        setup.task.name,
      );
      seed.value = seed.defaultValue = setup.seed;
      seed.setCustomValidity("");
      fill(summary, html("strong", setup.env.description), " ", html("span", setup.task.summary));
    },
  };
}
