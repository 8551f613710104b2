// A form for any environment's action, built from its schema. It chooses nothing for the player.

import { field, html, offer } from "./dom.js";
import { resolve } from "./schema.js";
import { title } from "./words.js";

const isNumeric = ({ type }) => type === "integer" || type === "number";

// A control's `read` gives undefined while nothing is chosen, and `write(undefined)` empties it.

function choices(name, label, values, type, describe) {
  const inputs = values.map(() => html("input", { type, name }));
  const options = values.map((value, place) => {
    const [words, effect] = describe(value);
    return html(
      "label.option",
      inputs[place],
      html("span", words),
      effect && html("small", effect),
    );
  });
  const checked = () => values.filter((_, place) => inputs[place].checked);
  return {
    element: html("fieldset", html("legend", label), html("div.options.wraps", options)),
    read: () => (type === "radio" || !checked().length ? checked()[0] : checked()),
    write: (value) => inputs.forEach((input, place) => (input.checked = values[place] === value)),
    focus: () => inputs[0].focus(),
  };
}

function identifier(label, none) {
  const select = html("select");
  let ids = [];
  return {
    element: field(label, select),
    read: () => ids[select.selectedIndex],
    write: (id) => (select.selectedIndex = Math.max(0, ids.indexOf(id))),
    focus: () => select.focus(),
    /** Each of `known` is `[id, words]`. */
    offer(known) {
      const all = [[undefined, "Choose…"], ...known, ...(none ? [[null, none]] : [])];
      ids = all.map(([id]) => id);
      offer(
        select,
        all.map(([id, words]) => [id ?? "", words]),
      );
    },
  };
}

function typed(label, schema) {
  const step = schema.type === "integer" ? 1 : "any";
  const bounds = { type: "number", min: schema.minimum, max: schema.maximum, step };
  const input = html("input", isNumeric(schema) ? bounds : { type: "text" });
  function read() {
    if (input.value === "") return undefined;
    if (schema.type === "string") return input.value;
    try {
      return JSON.parse(input.value);
    } catch {
      return input.value; // The server then names the field and what it should hold.
    }
  }
  const write = () => (input.value = "");
  return { element: field(label, input), read, write, focus: () => input.focus() };
}

export function actionForm({ schema: { action: root }, legend }, words, effects, onChange) {
  const controls = new Map();
  const hintFor = (name) => legend.fields[name] ?? {};
  const conditions = (name) => Object.entries(hintFor(name).only_with ?? {});
  const applies = (name) =>
    conditions(name).every(([other, values]) => values.includes(controls.get(other).read()));
  const describe = (value) => [words.options?.[value] ?? title(value ?? "none"), effects[value]];
  // By field, the options that were chosen when it last applied.
  const lastWith = new Map();

  for (const [name, raw] of Object.entries(root.properties)) {
    const schema = resolve(raw, root);
    const label = words.fields?.[name] ?? title(name);
    const required = root.required?.includes(name) ?? false;
    const members = schema.type === "array" && resolve(schema.items, root).enum;
    const values = schema.type === "boolean" ? [false, true] : schema.enum;
    const none = schema.nullable && !conditions(name).length ? [null] : [];
    let control;
    if (hintFor(name).ids) control = identifier(label, required && schema.nullable && "None");
    else if (values) control = choices(name, label, [...none, ...values], "radio", describe);
    else if (members) control = choices(name, label, members, "checkbox", describe);
    else if (schema.type === "object" && !required) continue;
    else control = typed(label, schema);
    const note = !words.fields?.[name] && raw.description?.replaceAll("_", " ");
    const element = html("div.control", control.element, note && html("small", note));
    const isTarget = name in legend.fields;
    controls.set(name, { ...control, element, label, isTarget, needed: required || isTarget });
  }

  const applying = () => [...controls].filter(([name]) => applies(name));

  function changed() {
    for (const [name, { element }] of controls) {
      element.hidden = !applies(name);
      if (applies(name))
        lastWith.set(
          name,
          conditions(name).map(([other]) => controls.get(other).read()),
        );
    }
    onChange();
  }

  for (const [name, { element }] of controls) element.hidden = !applies(name);
  return {
    element: html(
      "div.fields",
      { onchange: changed },
      [...controls.values()].map(({ element }) => element),
    ),
    read: () => Object.fromEntries(applying().map(([name, { read }]) => [name, read()])),
    /** The first control that still needs a choice. */
    missing: () => applying().find(([, { needed, read }]) => needed && read() === undefined)?.[1],
    /** What has been chosen in a field, whether or not it applies. */
    chosen: (name) => controls.get(name)?.read(),

    /**
     * Readies the form for the next step. `idsIn(hint)` gives what may be named now. Targets are
     * emptied, and so is an action that takes none, so that Step alone never repeats a move.
     */
    next(idsIn) {
      const hadTarget = applying().some(([, { isTarget }]) => isTarget);
      for (const [name, control] of controls) {
        if (hintFor(name).ids) control.offer(idsIn(hintFor(name).ids));
        if (control.isTarget || (!hadTarget && Object.keys(legend.fields).length))
          control.write(undefined);
      }
      changed();
    },

    /** Chooses a target. If the action doesn't take it, the one last used with it comes back. */
    pick(name, id) {
      for (const [other, control] of controls)
        if (hintFor(other).ids) control.write(other === name ? id : undefined);
      if (!applies(name))
        conditions(name).forEach(([other, values], place) => {
          const only = values.length === 1 ? values[0] : undefined;
          controls.get(other).write(lastWith.get(name)?.[place] ?? only);
        });
      changed();
    },
  };
}
