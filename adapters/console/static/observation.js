// Any environment's observation, laid out by the shape of its values and described by its schema.

import { button, html, table } from "./dom.js";
import { isRecord, resolve } from "./schema.js";
import { brief, title } from "./words.js";

const LONGEST_TILE = 16;
const LONGEST_CELL = 32;

const isProse = (value) =>
  typeof value === "string" && (value.length > LONGEST_TILE || value.includes(" "));

function cell(value, { minimum, maximum, format = brief }) {
  const shown = value === undefined ? "–" : format(value);
  if (shown.length > LONGEST_CELL) return html("span.long", shown);
  if (typeof value !== "number" || minimum === undefined || maximum === undefined) return shown;
  const width = (100 * (value - minimum)) / (maximum - minimum);
  return html(
    "span.gauged",
    shown,
    html("span.meter", html("span", { style: `width: ${width}%` })),
  );
}

const tile = (value, schema) =>
  html(
    "div.tile",
    html("dt", schema.label),
    html("dd", cell(value, schema), schema.description && html("small", schema.description)),
  );

/** The action's field that names a row of this list, if there is one, and its hint. */
const fieldNaming = (list, { fields }) =>
  Object.entries(fields).find(([, { ids }]) => ids?.list === list) ?? [];

/** `onPick(field, id)` is offered for each list whose ids the legend says an action can name. */
export function observationView(observation, env, words, onPick) {
  const {
    legend,
    schema: { observation: root },
  } = env;
  const { names = {}, formats = {}, notes } = words;
  const isShown = (name) => names[name] !== null;
  // The schemas are written for programs, so a desk that brings its own notes gets only those.
  function property(schema, name) {
    const own = resolve(schema.properties?.[name] ?? (schema.additionalProperties || {}), root);
    const description = notes ? notes[name] : schema.properties?.[name]?.description;
    return { ...own, description, label: names[name] ?? title(name), format: formats[name] };
  }

  function records(name, rows, schema, rowNames) {
    const [field, hint] = fieldNaming(name, legend);
    const columns = Object.keys(rows[0])
      .filter(isShown)
      .map((key) => ({ ...property(schema, key), key }));
    const remarks = columns.flatMap(({ label, description }) =>
      description ? `${label}: ${description}. ` : [],
    );
    const picker = (id) =>
      button(".small", String(id), null, {
        "aria-label": `Choose ${id}`,
        "data-field": field,
        "data-id": id,
      });
    const content = (row, column) =>
      onPick && column.key === hint?.ids.key
        ? picker(row[column.key])
        : cell(row[column.key], column);
    const body = rows.map((row, place) => [
      ...(rowNames ? [title(rowNames[place])] : []),
      ...columns.map((column) => content(row, column)),
    ]);
    const headings = [...(rowNames ? ["Name"] : []), ...columns.map(({ label }) => label)];
    // Anywhere on a row picks it, since a finger is wider than the button.
    const onclick = ({ target, detail }) => {
      const row = rows[target.closest("tbody tr")?.sectionRowIndex];
      if (row && onPick && field && detail < 2) onPick(field, row[hint.ids.key]);
    };
    const label = property(root, name).label;
    return [
      html(
        "div.scrolls",
        { tabindex: 0, role: "group", "aria-label": label, onclick },
        table(headings, body),
      ),
      html("small", remarks),
    ];
  }

  function collection(name, value, schema) {
    const items = Object.values(value);
    if (items.every(isRecord)) {
      const listed = Array.isArray(value);
      return records(
        name,
        items,
        listed ? resolve(schema.items, root) : property(schema, ""),
        !listed && Object.keys(value),
      );
    }
    if (!Array.isArray(value)) {
      return html(
        "dl.tiles",
        Object.keys(value)
          .filter(isShown)
          .map((key) => tile(value[key], property(schema, key))),
      );
    }
    return html(
      items.some(isProse) ? "ul.lines" : "ul.chips",
      items.map((item) => html("li", brief(item))),
    );
  }

  const [tiles, prose, sections, empty] = [[], [], [], []];
  for (const [name, value] of Object.entries(observation)) {
    if (!isShown(name)) continue;
    const schema = property(root, name);
    const { label, description: note } = schema;
    if (isProse(value))
      prose.push(html("p.prose", html("span.name", label), schema.format?.(value) ?? value));
    else if (value === null || typeof value !== "object") tiles.push(tile(value, schema));
    else if (!Object.keys(value).length) empty.push(label);
    else {
      const section = html(
        "section",
        html("h2", label, note && html("small", note)),
        collection(name, value, schema),
      );
      // A table of results is news, and must not be buried under the long lists of things to pick.
      const isNews = Object.values(value).every(isRecord) && !fieldNaming(name, legend).length;
      sections[isNews ? "unshift" : "push"](section);
    }
  }
  return {
    summary: html("div.observation", prose, tiles.length > 0 && html("dl.tiles", tiles)),
    details: html(
      "div.observation",
      sections,
      !notes && empty.length > 0 && html("p.muted", `Empty: ${empty.join(", ").toLowerCase()}.`),
    ),
  };
}
