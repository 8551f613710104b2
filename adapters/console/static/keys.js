// Shortcuts that do what the screen says, whichever control was used last.

const CONTROLS = "a, button, summary, select";

// A control that was clicked keeps the focus, though nothing shows it. Its keys are then ours.
let clicked = null;
const controlAt = (target) => target.closest?.(CONTROLS) ?? target.closest?.("label")?.control;
addEventListener("pointerdown", ({ target }) => (clicked = controlAt(target)), true);
addEventListener("keydown", ({ key }) => key === "Tab" && (clicked = null), true);

/** Runs `actions[event.key]`, unless the key means something else where the focus is. */
export function shortcuts(event, actions) {
  const { target, key } = event;
  const action = actions[key.length === 1 ? key.toLowerCase() : key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("textarea, input[type=text], input[type=password]")) {
    if (target.inputMode !== "numeric" || !/^[a-z ]$/i.test(key)) return;
    // No letter belongs in a number. While one is being typed, a shortcut would act too early.
    if (target.value !== target.defaultValue) return event.preventDefault();
  }
  const owners = { Enter: "a, button, summary", " ": `${CONTROLS}, input[type=checkbox]` }[key];
  if (owners && target.matches(owners) && target !== clicked) return;
  event.preventDefault();
  action();
}
