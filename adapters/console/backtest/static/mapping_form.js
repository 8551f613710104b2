// The form in which a mapping's guesses are corrected. The server says what it offers and holds.
// It is updated in place, so that a reply never takes a control from under the user's hand.

import { control, editor, put, textInput } from "../controls.js";
import { fill, html, offer } from "../dom.js";
import { number, title } from "../words.js";

const CONSTANT = "\0constant";
const KINDS = [
  ["offset", "Offset"],
  ["counter", "Running total"],
  ["rate", "Rate"],
  ["increase", "Increase"],
];
const ENCODINGS = ["utf-8", "windows-1252", "windows-1250", "windows-1251", "iso-8859-15"].concat([
  "utf-16le",
  "shift_jis",
  "gbk",
  "big5",
  "euc-kr",
]);

function menu(changed) {
  const element = html("select", { onchange: () => changed(element.value) });
  let offered = null;
  return Object.assign(element, {
    show(options, chosen) {
      const values = options.map((each) => (Array.isArray(each) ? each[0] : each));
      const all = values.includes(chosen) ? options : [...options, chosen];
      if (offered !== (offered = JSON.stringify(all))) offer(element, all, chosen);
      element.value = chosen;
    },
  });
}

function measureRow({ name, title: heading = title(name), about }, change) {
  const from = menu((value) =>
    change(name, value === CONSTANT ? { constant: "" } : { from: value }, true),
  );
  const [kind, unit] = ["kind", "unit"].map((key) => menu((it) => change(name, { [key]: it })));
  const constant = textInput("such as 6", (it) => change(name, { constant: it }, false, true));
  const covers = html("small.covers");
  const extras = {
    kind: control(`kind-${name}`, "Kind", kind),
    unit: control(`unit-${name}`, "Unit", unit),
    constant: control(`constant-${name}`, "How many", constant),
  };
  const main = control(`measure-${name}`, [heading, " ", html("small", about)], from);
  main.append(covers);
  return {
    element: html(
      "div.signal",
      { role: "group", "aria-label": heading },
      main,
      html("div.extras", Object.values(extras)),
    ),
    show(measure, fields) {
      const isConstant = measure.may_be_constant && measure.constant !== null;
      const options = [
        ["", measure.required ? "Choose a column" : "Not recorded"],
        ...fields.map((it) => [it.from, it.columns > 1 ? `${it.from} (${it.columns})` : it.from]),
        ...(measure.may_be_constant ? [[CONSTANT, "A number that never changed"]] : []),
      ];
      from.show(options, isConstant ? CONSTANT : (measure.from ?? ""));
      const { columns = 1 } = fields.find((it) => it.from === measure.from) ?? {};
      // A menu cuts a long name short.
      const whole = columns > 1 ? `${number(columns)} columns together: ` : "";
      fill(covers, (whole || measure.from?.length > 32) && whole + measure.from);
      kind.show(KINDS, measure.kind ?? "offset");
      unit.show(measure.units, measure.unit ?? "");
      put(constant, measure.constant);
      extras.kind.hidden = !measure.kind;
      extras.unit.hidden = !measure.from || !measure.units.length;
      extras.constant.hidden = !isConstant;
    },
  };
}

/** `choices()` gives the user's corrections, which it edits. `changed(isTyping)` follows each. */
export function mappingForm(choices, changed) {
  function changeMeasure(name, changes, isAnotherColumn, isTyping) {
    const { measures } = choices();
    measures[name] = { ...(isAnotherColumn ? {} : measures[name]), ...changes };
    changed(isTyping);
  }
  const cell = (key, isTyping, read) => (value) => {
    choices().cells[key] = read ? read(value) : value;
    changed(isTyping);
  };

  const rows = new Map();
  const [first, others] = [html("div.signals"), html("div.signals")];
  const othersTitle = html("summary");
  const more = html("details", othersTitle, others);
  const group = menu((value) => {
    choices().group = value;
    changed();
  });
  const groupControl = control("group", "Consumer group", group);
  const [time, decimal, encoding] = ["time", "decimal", "encoding"].map((key) => menu(cell(key)));
  const dayFirst = menu(cell("day_first", false, (value) => value && value === "true"));
  const zone = textInput("UTC", cell("timezone", true));
  const stale = textInput("15m", cell("stale_after", true));
  const zones = html("datalist", { id: `zones-${Math.random()}` });
  offer(zones, ["UTC", ...Intl.supportedValuesOf("timeZone")]);
  zone.setAttribute("list", zones.id);
  const text = editor(12, (mapping) => {
    Object.assign(choices(), { mapping: mapping.trim() ? mapping : null, cells: {}, measures: {} });
    changed(true);
  });
  const guessed = html(
    "div.mapping",
    groupControl,
    first,
    more,
    html(
      "div.settings",
      control("time", "Times", time),
      control("timezone", "Time zone", zone, "For the charts, and for times that name none"),
      zones,
    ),
    html(
      "details",
      html("summary", "Dates, numbers and encoding"),
      html(
        "div.settings",
        control("day_first", "Dates", dayFirst),
        control("decimal", "Decimal mark", decimal),
        control("encoding", "Encoding", encoding),
        control("stale_after", "Longest hole to bridge", stale),
      ),
    ),
  );
  const hint = "Your text takes the place of the guesses. Empty it to have them back.";
  const element = html(
    "div.mapping",
    guessed,
    html(
      "details",
      html("summary", "The mapping as text"),
      control("mapping", "Mapping", text, hint),
    ),
  );

  function place(parent, measures) {
    const wanted = measures.map(({ name }) => rows.get(name).element);
    const same = wanted.length === parent.children.length;
    if (!same || wanted.some((row, at) => row !== parent.children[at])) fill(parent, wanted);
  }

  return {
    element,
    /** With no reply, only the text is offered, since it may be what the server refused. */
    show(reply) {
      guessed.hidden = !reply;
      const { mapping, cells: own, measures: corrected } = choices();
      const isAsTyped = mapping !== null && !Object.keys({ ...own, ...corrected }).length;
      if (document.activeElement !== text)
        put(text, isAsTyped ? mapping : (reply?.mapping ?? mapping));
      if (!reply) return;
      const { measures, fields, columns, cells, groups = [] } = reply;
      for (const measure of measures) {
        if (!rows.has(measure.name)) rows.set(measure.name, measureRow(measure, changeMeasure));
        rows.get(measure.name).show(measure, fields);
      }
      if (!guessed.contains(document.activeElement)) {
        const folded = measures.filter(({ shown }) => !shown);
        place(
          first,
          measures.filter(({ shown }) => shown),
        );
        place(others, folded);
        more.hidden = !folded.length;
        fill(othersTitle, `${folded.length} more that can be mapped`);
      }
      groupControl.hidden = !groups.length;
      group.show(groups, reply.group ?? "");
      const worked = ["", "Work it out"];
      time.show([worked, ...columns], cells.time ?? "");
      dayFirst.show(
        [worked, ["true", "Day first"], ["false", "Month first"]],
        String(cells.day_first ?? ""),
      );
      decimal.show([worked, [".", "Point: 1.5"], [",", "Comma: 1,5"]], cells.decimal ?? "");
      encoding.show(ENCODINGS, cells.encoding ?? "utf-8");
      put(zone, own.timezone ?? cells.timezone);
      put(stale, own.stale_after ?? cells.stale_after);
    },
  };
}
