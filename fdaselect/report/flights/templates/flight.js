// The chosen flight: its numbers, what moved its prediction, and its curves.
const MAX_SHARES_LISTED = 6;
const wholeView = [
  Math.min(...fleet.curves.map(curve => curve.times[0])),
  Math.max(...fleet.curves.map(curve => curve.times.at(-1))),
];
const zoomForm = byId("zoom");
let view = wholeView, figures = [];

function redraw() {
  const widths = figures.map(([figure]) => figure.clientWidth); // All first: each drawing would force a layout.
  figures.forEach(([figure, panel], k) => drawChart(figure, panel, widths[k], view, zoomTo));
}

function zoomTo([start, end]) {
  const decimals = decimalsFor((end - start) / 50 || 1);
  const within = [Math.max(start, wholeView[0]), Math.min(end, wholeView[1])];
  view = within[0] < within[1] ? within : wholeView;
  [zoomForm.elements.start.value, zoomForm.elements.end.value] = view.map(edge => Number(edge.toFixed(decimals)));
  redraw();
}

/** A button that shows a stretch, with as much again on either side. */
function stretchButton(text, [start, end]) {
  const room = Math.max(end - start, (wholeView[1] - wholeView[0]) / 50);
  return button(text, () => zoomTo([start - room, end + room]));
}

/** The neighbouring stretches around the largest share, or null if they hold under half of all. */
function decisiveStretch(curve, shares) {
  const sizes = shares.map(Math.abs), peak = sizes.indexOf(Math.max(...sizes));
  const belongs = k => shares[k] / shares[peak] >= 0.25;
  let [first, last] = [peak, peak];
  while (belongs(first - 1)) first--;
  while (belongs(last + 1)) last++;
  return sum(sizes.slice(first, last + 1)) > sum(sizes) / 2 ? [curve.stretches[first][0], curve.stretches[last][1]] : null;
}

const term = (name, value) => html("div", {}, html("dt", {}, name), html("dd", {}, value));

function numbersList(row, details) {
  const known = fleet.columns.slice(1).filter(column => column.values[row] !== null);
  const interval = details?.interval?.map(edge => fixed(edge, fleet.shares.decimals)).join(" to ");
  return html("dl", {}, ...known.map(column => term(column.name, withUnit(cellText(column, row), column.unit))),
    interval && term("90% interval", withUnit(interval, fleet.shares.unit)));
}

function oddnessSentence(odd, details) {
  const verdict = odd.isOdd ? html("span", { class: "is-odd" }, "Odd") : "Not clearly odd";
  const reason = details?.oddReason || `${odd.name} (${odd.direction}).`;
  const link = details && odd.start !== null && stretchButton("Zoom in", [odd.start, odd.end]);
  return html("p", {}, verdict, ` (p = ${pText(odd.p)})${odd.isOdd ? ":" : ". Its most unusual part:"} ${reason} `, link);
}

/** Where in a curve, or at which value of a scalar, a variable's share arose. */
function whereCell(name, details) {
  const scalar = fleet.scalars.findIndex(each => each.name === name);
  if (scalar >= 0) return [scalarText(scalar, details)];
  return details.stretchShares.filter(([k]) => isSameVariable(fleet.curves[k].name, name)).map(([k, shares]) => {
    const curve = fleet.curves[k], stretch = decisiveStretch(curve, shares);
    const where = stretch ? stretchButton(`mostly ${spanText(...stretch)}`, stretch) : "spread out";
    return html("div", {}, curve.name !== name && `${curve.name}: `, where);
  });
}

function scalarText(k, details) {
  const { unit, usual } = fleet.scalars[k], value = details.scalars[k];
  return (value === null ? "missing" : withUnit(value, unit)) + (usual && ` (${usual})`);
}

function sharesTable(row, details) {
  const all = details ? fleet.shares.names.map((name, k) => [name, details.shares[k]]) : reasonsOf(row);
  all.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const nListed = all.length > MAX_SHARES_LISTED ? MAX_SHARES_LISTED - 1 : all.length;
  const listed = all.slice(0, nListed), rest = all.slice(nListed).map(([, share]) => share);
  const largest = Math.max(Math.abs(all[0][1]), Math.abs(sum(rest))) || 1;
  const tableRow = (name, share, where) => {
    const size = (50 * Math.abs(share)) / largest, style = `width: ${size}%; margin-left: ${share > 0 ? 50 : 50 - size}%`;
    return html("tr", {}, html("th", { scope: "row" }, name), html("td", { class: "number" }, shareText(share)),
      html("td", { class: "bar" }, html("i", { class: share > 0 ? "raises" : "lowers", style })), html("td", {}, ...where));
  };
  const moved = details?.explainedClass ? `Moved the chance of ${details.explainedClass}` : "Moved the prediction";
  const headings = [html("th", {}, "Variable"), html("th", { colspan: 2 }, moved, fleet.shares.unit && ` (${fleet.shares.unit})`), html("th", {}, "Where")];
  return html("table", {}, html("thead", {}, html("tr", {}, ...headings)), html("tbody", {},
    ...listed.map(([name, share]) => tableRow(name, share, details ? whereCell(name, details) : [])),
    rest.length > 0 && tableRow(`${rest.length} more`, sum(rest), [])));
}

function sharesRemark(details) {
  const [from, to] = [details.base, details.total].map(value => withUnit(fixed(value, fleet.shares.decimals), fleet.shares.endUnit));
  const why = details.isHeldOut ? ` That is the final model's figure, which has seen this ${fleet.sample}; the prediction above is held out.` : "";
  return html("p", { class: "aside" }, `Together they lead from the usual ${from} to ${to}.${why}`);
}

/** All that is drawn of each curve. The main ones come first, and before them the one in `focus`. */
function panelsOf(row, details, focus) {
  const odd = oddnessOf(row), sharesOf = new Map(details.stretchShares.map(([k, shares]) => [k, shares]));
  const totalOf = new Map(details.stretchShares.map(([k, , total]) => [k, total]));
  const largestShare = Math.max(...[...sharesOf.values()].flat().map(Math.abs)) || 1;
  const panels = fleet.curves.map((curve, k) => {
    const [times, values] = curveOf(details, k), shares = sharesOf.get(k);
    const isFocus = isSameVariable(curve.name, focus.variable);
    const isOddHere = odd !== null && odd.start !== null && [odd.name, details.oddPartner].includes(curve.name);
    const marks = [], remarks = [];
    if (isFocus && focus.stretch) marks.push(["finding", focus.stretch]);
    if (isOddHere) marks.push([odd.isOdd ? "odd" : "odd ordinary", [odd.start, odd.end]]);
    if (values.every(Number.isNaN)) remarks.push("not recorded");
    if (shares) remarks.push(`moved the prediction by ${withUnit(shareText(totalOf.get(k)), fleet.shares.unit)}`);
    if (isOddHere) remarks.push(`${odd.isOdd ? "odd" : "most unusual"} at ${spanText(odd.start, odd.end)}`);
    if (values.length < curve.length) remarks.push("thinned to its highs and lows");
    const remark = remarks.join("; "), place = isFocus ? -1 : details.mainCurves.indexOf(k);
    return {
      curve, times, values, shares, largestShare, marks, remark, place,
      bands: curve.bands?.map(decode),
      isMain: isFocus || place >= 0,
      description: `${curve.name} of ${ids[row]} along ${fleet.axis.label}${curve.bands ? ", over the bands" : ""}. ${remark}`,
    };
  });
  return panels.sort((a, b) => b.isMain - a.isMain || a.place - b.place);
}

function showDrawing(row, details, focus) {
  figures = panelsOf(row, details, focus).map(panel => [html("figure"), panel]);
  const figuresWhere = isMain => figures.filter(([, panel]) => panel.isMain === isMain).map(([figure]) => figure);
  byId("main-curves").replaceChildren(...figuresWhere(true));
  byId("other-curves").replaceChildren(...figuresWhere(false));
  const scalars = fleet.scalars.map(({ name }, k) => term(name, scalarText(k, details)));
  byId("scalars").replaceChildren(...scalars);
  byId("others").hidden = !scalars.length && !figuresWhere(false).length;
  zoomTo(view);
  for (const item of document.querySelectorAll(".legend [data-for]")) {
    item.hidden = !document.querySelector(`figure .${item.dataset.for}`);
  }
}

/** `focus` is what a link asked for: a `variable` and a `stretch`, each or both null. */
function showFlight(row, focus) {
  const details = detailsOf(row), odd = oddnessOf(row), hasReasons = reasonsOf(row).length > 0;
  byId("flight").hidden = false;
  byId("name").textContent = ids[row];
  byId("facts").replaceChildren(...[
    numbersList(row, details),
    odd && oddnessSentence(odd, details),
    hasReasons && sharesTable(row, details),
    hasReasons && details && sharesRemark(details),
    !details && html("p", { class: "caution" }, fleet.notDrawn),
  ].filter(Boolean));
  byId("drawing").hidden = !details;
  figures = [];
  if (details) showDrawing(row, details, focus);
}

function showNoFlight(id) {
  byId("flight").hidden = false;
  byId("name").textContent = id;
  byId("facts").replaceChildren(html("p", { class: "caution" }, `This page has no ${fleet.sample} with that id.`));
  byId("drawing").hidden = true;
  figures = [];
}

zoomForm.addEventListener("change", () => {
  const { start, end } = zoomForm.elements;
  zoomTo([start, end].map((input, k) => (input.value === "" ? wholeView[k] : input.valueAsNumber)).sort((a, b) => a - b));
});
zoomForm.addEventListener("reset", event => {
  event.preventDefault();
  zoomTo(wholeView);
});
addEventListener("resize", redraw);
