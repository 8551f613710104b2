// Numbers and names as people read them.

const minus = (text) => text.replace("-", "−");

export const fixed = (value, digits = 0) =>
  minus(
    value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }),
  );

export const number = (value) =>
  minus(value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 1000 ? 2 : 0 }));

export const signed = (value, digits = 2) => (value > 0 ? "+" : "") + fixed(value, digits);

export const percent = (share) => `${number(Math.round(share * 1000) / 10)}%`;

const unshouted = (name) => (/^[A-Z_]{4,}$/.test(name) ? name.toLowerCase() : name);

export function title(name) {
  const words = unshouted(String(name))
    .replaceAll("_", " ")
    .replace(/\b(api|cpu|db|keda|sla|usd)\b/g, (short) => short.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export const environmentTitle = (name) => title(name.replaceAll("-", " "));

/** Any JSON value on one line. */
export function brief(value) {
  if (value === null || value === undefined) return "–";
  if (typeof value === "number") return number(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) {
    const nested = value.some((item) => typeof item === "object");
    return value.map(brief).join(nested ? "; " : ", ") || "none";
  }
  if (typeof value === "object") return Object.values(value).map(brief).join(" ");
  return /^[a-z_]+$/i.test(value) ? unshouted(value).replaceAll("_", " ") : value;
}

export const actionInWords = (action) =>
  Object.values(action)
    .filter((value) => value !== null && value !== undefined)
    .map(brief)
    .join(" · ");

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** 12,500 as 12.5K, for an axis. */
export const compact = (value) => minus(COMPACT.format(value));

/** A length of time in its two largest units: 45 s, 3 min 20 s, 2 h 5 min. */
export function duration(seconds) {
  if (seconds < 59.5) return `${number(Number(seconds.toFixed(seconds < 10 ? 1 : 0)))} s`;
  const units = Object.entries({ d: 86_400, h: 3600, min: 60, s: 1 });
  const whole = Math.round(seconds);
  const place = units.findIndex(([, size]) => whole >= size);
  const [[large, largeSize], [small, smallSize]] = units.slice(place);
  const rest = Math.floor((whole % largeSize) / smallSize);
  return `${number(Math.floor(whole / largeSize))} ${large}${rest ? ` ${rest} ${small}` : ""}`;
}

/** Python writes an offset as UTC+05:30, and a browser reads it as +05:30. */
export const zoneName = (zone) => zone.replace(/^UTC(?=[+-])/, "");

export const localZone = () => new Intl.DateTimeFormat().resolvedOptions().timeZone;

const clocks = new Map();

/** The given `parts` of a time in seconds since 1970. Formats are slow to make, and so are kept. */
export function clock(seconds, zone, parts) {
  const name = JSON.stringify([zone, parts]);
  const options = { ...parts, hourCycle: "h23", timeZone: zoneName(zone) };
  if (!clocks.has(name)) clocks.set(name, new Intl.DateTimeFormat("en-GB", options));
  return clocks.get(name).format(seconds * 1000);
}

export const moment = (seconds, zone) =>
  clock(seconds, zone, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    timeZoneName: "short",
  });

export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

export const dollars = (amount, digits = 0) =>
  `${amount < 0 ? "−" : ""}$${fixed(Math.abs(amount), digits)}`;

export const setupInWords = ({ env, task, seed }) =>
  `${environmentTitle(env)}, ${environmentTitle(task).toLowerCase()}, seed ${seed}`;

/** The server's reason as a sentence, without the names of the fields that it begins with. */
export const refusalInWords = (message) => `${title(message.replace(/^([a-z_.\d]+: )+/, ""))}.`;

/** Rounds each amount so that together they make the rounded total. The nearest give way first. */
export function addingUp(amounts, total, digits) {
  const scale = 10 ** digits;
  const units = amounts.map((amount) => Math.round(amount * scale));
  const wanted = Math.round(Number(total.toFixed(digits)) * scale);
  const short = wanted - units.reduce((sum, each) => sum + each, 0);
  const error = (place) => Math.sign(short) * (amounts[place] * scale - units[place]);
  const nearest = [...units.keys()].sort((one, other) => error(other) - error(one));
  for (const place of nearest.slice(0, Math.abs(short))) units[place] += Math.sign(short);
  return { parts: units.map((each) => each / scale || 0), total: wanted / scale || 0 };
}
