// Keeps the screen's state through a reload. Several tabs share it, so each writes only what it
// has changed, and takes in the others' changes before it is used again.

import { kept, keptWork } from "../kept.js";
import { tell } from "../notice.js";
import { keepingNoSecrets } from "./secrets.js";

const OWN_TO_A_TAB = ["step", "savedAt"];

/** `caughtUp(changes)` is given what other tabs have changed, once that is in the state. */
export async function savedWork(name, fresh, caughtUp) {
  const [whole, latest, tabs] = [keptWork(name), kept(name), new BroadcastChannel(`aepo-${name}`)];
  const saved = (await whole.load()) ?? {};
  // A reload can cut short a write to the database, so what was typed is also kept at once.
  const state = { ...fresh, ...saved, ...(latest.get()?.savedAt > saved.savedAt && latest.get()) };
  const known = new Map();
  const note = (values) =>
    Object.entries(values).forEach(([key, value]) => known.set(key, JSON.stringify(value)));
  let [waiting, told] = [{}, false];
  const harmless = keepingNoSecrets(() => store.save());
  note(saved);
  harmless.wereKept(state.runbooks);

  function catchUp() {
    if (!Object.keys(waiting).length) return;
    const changes = waiting;
    waiting = {};
    Object.assign(state, changes);
    note(changes);
    harmless.wereKept(changes.runbooks);
    caughtUp(changes);
  }

  tabs.onmessage = ({ data }) => Object.assign(waiting, data);
  for (const type of ["focus", "pointerdown", "keydown", "drop"])
    addEventListener(type, catchUp, { capture: true });

  const store = {
    state,
    async save() {
      state.savedAt = Date.now();
      const toKeep = harmless.of(state);
      const changed = Object.entries(toKeep).filter(
        ([key, value]) => JSON.stringify(value) !== known.get(key),
      );
      const changes = Object.fromEntries(changed);
      note(changes);
      const shared = changed.filter(([key]) => !OWN_TO_A_TAB.includes(key));
      for (const [key] of shared) delete waiting[key];
      const { recording, example, fitted, tuned, ...typed } = { ...toKeep, ...waiting };
      latest.set(typed);
      if (shared.length) tabs.postMessage(Object.fromEntries(shared));
      if (await whole.update(changes)) return;
      for (const [key] of changed) known.delete(key);
      if (!told)
        tell("This browser is not keeping your work.", "Download what you need before you reload.");
      told = true;
    },
    forget() {
      latest.set(null);
      return whole.forget();
    },
  };
  return store;
}
