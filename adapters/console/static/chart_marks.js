// What is painted on a chart beside its series: spans behind them, and limits and marks in front.

const ratio = () => devicePixelRatio;
export const FONT = "11px system-ui, sans-serif";

/** A canvas can't read the style sheet's colours, so they are looked up through `element`. */
export function palette(element) {
  const known = new Map();
  return (tone = "first", opacity = 1) => {
    if (!known.has(tone)) {
      element.style.color = `var(--${tone === "plain" ? "muted" : tone})`;
      known.set(tone, getComputedStyle(element).color.match(/[\d.]+/g) ?? [128, 128, 128]);
      element.style.color = "";
    }
    return `rgb(${known.get(tone).slice(0, 3).join(" ")} / ${opacity})`;
  };
}

function painter(plot, colour) {
  const { ctx, bbox } = plot;
  const font = `600 ${11 * ratio()}px system-ui, sans-serif`;
  return {
    x: (value) => plot.valToPos(value, "x", true),
    y: (value) => plot.valToPos(value, "y", true),
    within: (x) => x >= bbox.left - 1 && x <= bbox.left + bbox.width + 1,
    line(points, style, width, dash = []) {
      Object.assign(ctx, { strokeStyle: style, lineWidth: width * ratio(), lineCap: "round" });
      ctx.setLineDash(dash.map((length) => length * ratio()));
      ctx.stroke(new Path2D(`M${points.join("L")}`));
      ctx.setLineDash([]);
    },
    label(text, x, y, tone, textAlign, room = Infinity) {
      Object.assign(ctx, { font, textAlign, textBaseline: "alphabetic", lineJoin: "round" });
      if (ctx.measureText(text).width > room) return;
      Object.assign(ctx, { strokeStyle: colour("card"), lineWidth: 3 * ratio() });
      ctx.fillStyle = colour(tone);
      ctx.strokeText(text, x, y);
      ctx.fillText(text, x, y);
    },
  };
}

export function paintBehind(plot, { spans = [] }, colour) {
  const { ctx, bbox } = plot;
  const { x, label } = painter(plot, colour);
  ctx.save();
  for (const [place, span] of spans.entries()) {
    const left = Math.max(bbox.left, x(span.from));
    const width = Math.min(bbox.left + bbox.width, x(span.to)) - left;
    if (width < 0) continue;
    const tone = span.tone ?? "plain";
    ctx.fillStyle = colour(tone, tone === "plain" ? 0.07 : 0.11);
    ctx.fillRect(left, bbox.top, Math.max(ratio(), width), bbox.height);
    if (!span.label) continue;
    // A label may be longer than its span, up to where the next begins.
    const next = spans.find((other, at) => at > place && other.label);
    const room = Math.min(bbox.left + bbox.width, next ? x(next.from) : Infinity) - left;
    label(span.label, left + 3 * ratio(), bbox.top - 4 * ratio(), tone, "left", room - 6 * ratio());
  }
  ctx.restore();
}

export function paintInFront(plot, spec, colour) {
  const { limits = [], ranges = [], marks = [], cursor } = spec;
  const { ctx, bbox } = plot;
  const { x, y, within, line, label } = painter(plot, colour);
  const [right, bottom] = [bbox.left + bbox.width, bbox.top + bbox.height];
  const upright = (at, from, to) => [`${x(at)},${from}`, `${x(at)},${to}`];
  ctx.save();
  for (const { at, tone = "bad", label: text } of limits) {
    if (y(at) < bbox.top || y(at) > bottom) continue;
    line([`${bbox.left},${y(at)}`, `${right},${y(at)}`], colour(tone), 1, text ? [5, 4] : [2, 4]);
    if (text) label(text, right - 4 * ratio(), y(at) - 4 * ratio(), tone, "right");
  }
  for (const { at, tone = "plain", label: text } of marks) {
    if (!within(x(at))) continue;
    line(upright(at, bbox.top, bottom), colour(tone), 1, [3, 3]);
    if (text) label(text, x(at), bbox.top - 4 * ratio(), tone, "center");
  }
  ranges.forEach(({ at, low, high, tone }, place) => {
    const left = x(at) + 4 * place * ratio();
    if (within(x(at))) line([`${left},${y(low)}`, `${left},${y(high)}`], colour(tone, 0.5), 4);
  });
  if (cursor !== undefined && within(x(cursor)))
    line(upright(cursor, bbox.top, bottom), colour("ink"), 1);
  for (const { values, x: own, tone, end } of spec.series) {
    const last = end ? values.findLastIndex((value) => value !== null) : -1;
    if (last < 0) continue;
    const [left, top] = [x((own ?? spec.x)?.[last] ?? last), y(values[last])];
    const arm = 5 * ratio();
    if (!within(left)) continue;
    if (end === "dot") line([`${left},${top}`, `${left + 0.1},${top}`], colour(tone), 7);
    for (const lean of end === "cross" ? [arm, -arm] : [])
      line([`${left - arm},${top - lean}`, `${left + arm},${top + lean}`], colour("bad"), 3);
  }
  ctx.restore();
}
