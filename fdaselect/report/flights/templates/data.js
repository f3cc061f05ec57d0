// The page's data, and how its numbers and texts are shown. Users' text only ever becomes text nodes.
const byId = id => document.getElementById(id);
const fleet = JSON.parse(byId("fleet").textContent);
const ids = fleet.columns[0].values;

const hasDetails = row => byId(`row-${row}`) !== null;
const detailsOf = row => (hasDetails(row) ? JSON.parse(byId(`row-${row}`).textContent) : null);

/** The inverse of `encode` in encoding.py: two digits for each value, and the last code for a gap. */
function decode([low, high, text]) {
  const base = fleet.digits.length, missing = base * base - 1;
  return Array.from({ length: text.length / 2 }, (_, k) => {
    const code = fleet.digits.indexOf(text[2 * k]) * base + fleet.digits.indexOf(text[2 * k + 1]);
    return code === missing ? NaN : low + ((high - low) * code) / (missing - 1);
  });
}

/** The times and the values of a flight's k-th curve. */
function curveOf(details, k) {
  const values = decode(details.curves[k]), { times, coarseTimes } = fleet.curves[k];
  return [values.length === times.length ? times : coarseTimes, values];
}

const sum = values => values.reduce((total, value) => total + value, 0);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(child => child || child === 0));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(text, action) {
  const node = html("button", { type: "button" }, text);
  node.addEventListener("click", action);
  return node;
}

function formatted(value, options) {
  return value.toLocaleString("en", { signDisplay: "negative", ...options }).replace("-", "−");
}
function fixed(value, decimals, isSigned = false) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return formatted(value, isSigned ? { ...digits, signDisplay: "exceptZero" } : digits);
}
const significant = (value, digits) => formatted(value, { maximumSignificantDigits: digits });
const decimalsFor = step => Math.min(Math.max(0, -Math.floor(Math.log10(step))), 20);
const withUnit = (text, unit) => (unit ? `${text}\u00a0${unit}` : text);
const shareText = share => fixed(share, fleet.shares.decimals, true);
const pText = p => (p < 0.0001 ? p.toExponential(0) : significant(p, 2));

/** Such as "−20 to −12 s", in the order of the flight. */
function spanText(start, end) {
  const digits = { maximumFractionDigits: fleet.axis.decimals };
  const edges = new Set((fleet.axis.falls ? [end, start] : [start, end]).map(edge => formatted(edge, digits)));
  return withUnit([...edges].join(" to "), fleet.axis.unit);
}

function cellText(column, row) {
  const value = column.values[row];
  if (value === null) return "";
  if (column.labels) return column.labels[value];
  if (column.decimals === null) return value;
  return (column.isLowerBound?.[row] ? "over " : "") + fixed(value, column.decimals, column.isSigned);
}

/** The variables that moved a flight's prediction most, as [name, share]. */
function reasonsOf(row) {
  const known = fleet.reasons.filter(reason => reason.shares[row] !== null);
  return known.map(reason => [fleet.shares.names[reason.variables[row]], reason.shares[row]]);
}

/** A flight's most unusual variable, or null if it was not screened. */
function oddnessOf(row) {
  const odd = fleet.oddness;
  if (!odd || odd.p[row] === null) return null;
  const [name, direction] = [odd.variables, odd.directions].map(column => cellText(column, row));
  return { name, direction, p: odd.p[row], isOdd: odd.isOdd[row] === 1, start: odd.starts[row], end: odd.ends[row] };
}

/** Whether `name` is the variable `wanted`, its bundle or one of its members. */
function isSameVariable(name, wanted) {
  const isIn = (member, bundle) => fleet.bundles.some(([each, members]) => each === bundle && members.includes(member));
  return name === wanted || isIn(name, wanted) || isIn(wanted, name);
}
