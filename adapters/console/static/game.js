// One episode in this tab's session, as a list of frames shaped like those of /rollout.

import { inSession } from "./api.js";

// The tab has one session, which holds one episode at a time.
let seated = null;

export class Game {
  frames = [];
  grade = null;

  /** `actions` are moves made earlier, which `start` plays back. */
  constructor(setup, actions = []) {
    this.setup = setup;
    this.actions = [...actions];
  }

  get now() {
    return this.frames.at(-1);
  }

  /** False once a request has failed, since the server may or may not have acted on it. */
  get inStep() {
    return seated === this;
  }

  get playable() {
    return this.inStep && !this.now.done;
  }

  async ask(route, body) {
    try {
      return await inSession(this.setup.env.base + route, body);
    } catch (error) {
      if (!error.isMistake) seated = null;
      throw error;
    }
  }

  /** Also resumes: the seed and the actions so far lead any session to the same place. */
  async start(signal, progress) {
    if (this.inStep || this.now?.done) return;
    seated = null;
    const reset = () => this.ask("reset", { task: this.setup.task.name, seed: this.setup.seed });
    // A reset needs nothing from the old session, so its loss is not worth a word.
    const opening = await reset().catch((error) =>
      error.code === "SESSION_ERROR" ? reset() : Promise.reject(error),
    );
    if (!this.frames.length) await this.#record(null, opening);
    for (const [taken, action] of this.actions.entries()) {
      if (signal.aborted) return;
      progress("Playing your moves back…", taken / this.actions.length);
      const reply = await this.ask("step", { action });
      if (taken + 1 === this.frames.length) await this.#record(action, reply);
    }
    seated = this;
  }

  async step(action) {
    await this.#record(action, await this.ask("step", { action }));
    this.actions.push(action);
  }

  async #record(action, { observation, reward, done, info }) {
    const panel = this.setup.env.legend.has_panel ? await this.ask("panel") : null;
    if (done) this.grade = await this.ask("grader", {});
    this.frames.push({ action, observation, reward, done, info, panel });
  }
}
