// A task's rules, which stay folded once the player has folded them.

import { html } from "./dom.js";
import { kept } from "./kept.js";

export function rulesCard(env, lines) {
  const isOpen = kept(`rules-open-${env.name}`, true);
  const ontoggle = ({ target }) => isOpen.set(target.open);
  return html(
    "details.card.rules",
    { open: isOpen.get(), ontoggle },
    html("summary", "The rules"),
    html(
      "ul",
      lines.map((line) => html("li", line)),
    ),
  );
}
