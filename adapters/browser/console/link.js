// The address holds the view and its settings: #compare?env=rail&task=hard&seed=44

export function readLink() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view, given: Object.fromEntries(new URLSearchParams(query)) };
}

export const linkTo = (view, settings) => `#${view}?${new URLSearchParams(settings)}`;

export const named = ({ env, task, seed }) => ({ env: env.name, task: task.name, seed });

export const sameSetup = (one, other) =>
  Boolean(one && other) && linkTo("", named(one)) === linkTo("", named(other));

/** Brings the address up to date, adding nothing to the history. */
export function rewriteLink(view, settings) {
  history.replaceState(null, "", linkTo(view, settings));
}
