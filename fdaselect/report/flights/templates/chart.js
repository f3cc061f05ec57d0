// One curve of one flight, over the fleet's bands.
const MARGIN = { left: 50, right: 10, top: 6, bottom: 20 };
const HEIGHT = { main: 150, other: 76, shares: 38 };
const PIXELS_PER_TICK = { x: 75, y: 30 };
const MIN_DRAG_PIXELS = 8;

const linear = ([a, b], [from, to]) => value => from + ((value - a) * (to - from)) / (b - a);
const point = (x, y) => `${x.toFixed(1)},${y.toFixed(1)}`;

/** About `count` round numbers from `low` to `high`, as [value, label]. */
function ticks(low, high, count) {
  const rough = (high - low) / Math.max(count, 2), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough * 0.75);
  const first = Math.ceil(low / step), length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, k) => (first + k) * step).map(value => [value, fixed(value, decimalsFor(step))]);
}

/** The runs of positions at which `values` are known. */
function knownRuns(values) {
  const runs = [];
  values.forEach((value, k) => {
    if (Number.isNaN(value)) return;
    if (k === 0 || Number.isNaN(values[k - 1])) runs.push([]);
    runs.at(-1).push(k);
  });
  return runs;
}

function line(name, times, values, x, y) {
  // "h0" makes a dot of a value that stands alone.
  const parts = knownRuns(values).map(run => `M${run.map(k => point(x(times[k]), y(values[k]))).join(" ")}h0`);
  return svg("path", { class: name, d: parts.join("") });
}

function band(times, lower, upper, x, y) {
  const edge = (run, values) => run.map(k => point(x(times[k]), y(values[k]))).join(" ");
  const parts = knownRuns(lower).map(run => `M${edge(run, upper)} ${edge([...run].reverse(), lower)}z`);
  return svg("path", { class: "bands", d: parts.join("") });
}

/** The range of all `series` ([times, values]) within `view`, with a little room. */
function valueRange(series, [start, end]) {
  const seen = series.flatMap(([times, values]) =>
    values.filter((value, k) => !Number.isNaN(value) && (times[k + 1] ?? end) >= start && (times[k - 1] ?? start) <= end));
  if (!seen.length) return [0, 1];
  const low = Math.min(...seen), high = Math.max(...seen);
  const room = (high - low) * 0.06 || Math.abs(low) * 0.01 || 1;
  return [low - room, high + room];
}

function nearest(times, time) {
  return times.reduce((best, each, k) => (Math.abs(each - time) < Math.abs(times[best] - time) ? k : best), 0);
}

/** A rectangle over the times from `start` to `end`, each of which stands for half a step to either side. */
function stretchBox(curve, [start, end], x, attributes) {
  const [left, right] = [x(start - curve.step / 2), x(end + curve.step / 2)].sort((a, b) => a - b);
  return svg("rect", { x: left, width: Math.max(right - left, 1), ...attributes });
}

/** Each stretch's share of the prediction, as a tint behind the curve and as a bar below it. */
function shareMarks({ curve, shares, largestShare }, x, height) {
  const middle = height + HEIGHT.shares / 2;
  return shares.flatMap((share, k) => {
    const size = Math.abs(share) / largestShare, name = share > 0 ? "raises" : "lowers";
    const bar = size * (HEIGHT.shares / 2 - 2), top = share > 0 ? middle - bar : middle;
    return [
      stretchBox(curve, curve.stretches[k], x, { class: name, y: 0, height, opacity: 0.3 * size }),
      stretchBox(curve, curve.stretches[k], x, { class: `${name} share`, y: top, height: bar }),
    ];
  });
}

/** What lies at `time`: the flight's value, the fleet's median, and the share of that stretch. */
function readout({ curve, times, values, bands, shares }, time, decimals) {
  const text = value => (Number.isNaN(value) ? "missing" : fixed(value, decimals));
  const k = nearest(times, time), parts = [`${spanText(times[k], times[k])}: ${text(values[k])}`];
  if (bands) parts.push(`median ${text(bands[2][nearest(curve.bandTimes, times[k])])}`);
  const stretch = shares ? curve.stretches.findIndex(([start, end]) => start <= times[k] && times[k] <= end) : -1;
  if (stretch >= 0) parts.push(`this stretch ${withUnit(shareText(shares[stretch]), fleet.shares.unit)}`);
  return parts.join(", ");
}

/** Hovering calls `onPoint` with a time or null, and dragging calls `onZoom` with a range. */
function followPointer(plot, cursor, timeAt, onPoint, onZoom) {
  let anchor = null;
  const place = event => event.clientX - plot.getBoundingClientRect().left - MARGIN.left;
  const move = event => {
    const [now, from] = [place(event), anchor ?? place(event)];
    fill(cursor, { x: Math.min(now, from), width: Math.abs(now - from) + 1.5 }, []);
    onPoint(timeAt(now));
  };
  plot.addEventListener("pointermove", move);
  plot.addEventListener("pointerdown", event => {
    anchor = place(event);
    plot.setPointerCapture(event.pointerId);
    move(event);
  });
  plot.addEventListener("pointerup", event => {
    const isDrag = anchor !== null && Math.abs(place(event) - anchor) >= MIN_DRAG_PIXELS;
    if (isDrag) onZoom([timeAt(anchor), timeAt(place(event))].sort((a, b) => a - b));
    anchor = null;
  });
  plot.addEventListener("pointerleave", event => {
    anchor = null;
    if (event.pointerType === "touch") return; // A finger leaves as soon as it is lifted.
    cursor.setAttribute("width", 0);
    onPoint(null);
  });
}

/** Draws a `panel` of flight.js into `figure`, `fullWidth` pixels wide, for the times in `view`. */
function drawChart(figure, panel, fullWidth, view, onZoom) {
  const { curve, times, values, bands, shares, marks } = panel;
  const width = fullWidth - MARGIN.left - MARGIN.right, height = panel.isMain ? HEIGHT.main : HEIGHT.other;
  const bottom = height + (shares ? HEIGHT.shares : 0);
  const shown = [view[0] - curve.step / 2, view[1] + curve.step / 2], ends = fleet.axis.falls ? [width, 0] : [0, width];
  const outer = bands ? [bands[0], bands[4]].map(each => [curve.bandTimes, each]) : [];
  const range = valueRange([[times, values], ...outer], view);
  const x = linear(shown, ends), y = linear(range, [height, 0]);

  const label = (left, top, anchor, text) => svg("text", { x: left, y: top, "text-anchor": anchor }, text);
  const rule = top => svg("line", { class: "grid", x2: width, y1: top, y2: top });
  const axes = [
    ...ticks(...range, height / PIXELS_PER_TICK.y).flatMap(([value, text]) => [rule(y(value)), label(-5, y(value) + 4, "end", text)]),
    ...ticks(...shown, width / PIXELS_PER_TICK.x).map(([value, text]) => label(x(value), bottom + 14, "middle", text)),
    ...(shares ? [rule(height + HEIGHT.shares / 2), label(-5, height + HEIGHT.shares / 2 + 4, "end", "moved")] : []),
  ];
  const cursor = svg("rect", { class: "cursor", width: 0, height: bottom });
  // An inner <svg> clips what lies outside the view.
  const data = svg("svg", { width, height: bottom },
    ...(shares ? shareMarks(panel, x, height) : []),
    svg("svg", { width, height },
      ...(bands ? [band(curve.bandTimes, bands[0], bands[4], x, y), band(curve.bandTimes, bands[1], bands[3], x, y)] : []),
      bands && line("median", curve.bandTimes, bands[2], x, y),
      ...marks.map(([name, stretch]) => stretchBox(curve, stretch, x, { class: name, y: 1, height: height - 2 })),
      line("own", times, values, x, y)),
    cursor);
  const viewBox = [-MARGIN.left, -MARGIN.top, fullWidth, bottom + MARGIN.top + MARGIN.bottom].join(" ");
  const plot = svg("svg", { viewBox, role: "img", "aria-label": panel.description }, ...axes, data);

  const output = html("output", { "aria-live": "off" }, panel.remark);
  const decimals = decimalsFor((range[1] - range[0]) / 100);
  const onPoint = time => (output.value = time === null ? panel.remark : readout(panel, time, decimals));
  followPointer(plot, cursor, linear(ends, shown), onPoint, onZoom);
  const unit = curve.unit && ` (${curve.unit})`;
  figure.replaceChildren(html("figcaption", {}, html("strong", {}, curve.name), unit, output), plot);
}
