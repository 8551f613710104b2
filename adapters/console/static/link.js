// The address holds the view and its settings: #compare?env=rail&task=hard&seed=44

let followed = null;

function readLink() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view, given: Object.fromEntries(new URLSearchParams(query)) };
}

export function followLink() {
  followed = location.hash;
  return readLink();
}

export const linkTo = (view, settings) => `#${view}?${new URLSearchParams(settings)}`;

export const named = ({ env, task, seed }) => ({ env: env.name, task: task.name, seed });

/** Brings the address up to date, adding nothing to the history. */
export function rewriteLink(view, settings) {
  // A click changes the address before `hashchange` tells us, and must not be undone meanwhile.
  if (location.hash !== followed) return;
  history.replaceState(null, "", linkTo(view, settings));
  followed = location.hash;
}
