// The list of flights. It sorts and filters row numbers, and puts only some of them on the page.
const ROWS_AT_ONCE = 100;
const ODDNESS_WORTH_NAMING = 0.05;
const table = document.querySelector("#list table"), body = table.tBodies[0];
const collator = new Intl.Collator("en", { numeric: true });
const list = { sorted: ids.map((_, row) => row), matching: [], first: 0, last: 0, chosen: null };
let searchTexts = null;

/** The list names a flight's most unusual variable only where that is a reason to look. */
function notableOddness(row) {
  const odd = oddnessOf(row);
  return odd && (odd.p <= ODDNESS_WORTH_NAMING || !fleet.reasons.length) ? odd : null;
}

function reasonTexts(row) {
  const odd = notableOddness(row), texts = reasonsOf(row).map(([name, share]) => `${name} ${shareText(share)}`);
  if (odd) texts.push(`${odd.name} ${odd.direction}${odd.start === null ? "" : `, ${spanText(odd.start, odd.end)}`}`);
  return texts;
}

/** Each column of the table: its heading, a row's cell, and the key by which a row is sorted. */
const listColumns = fleet.columns.map(column => ({
  heading: column.heading,
  isNumeric: column.decimals !== null,
  cell: row => [html("span", {}, cellText(column, row))],
  key: row => (column.decimals === null ? cellText(column, row) || null : column.values[row]),
}));
if (fleet.oddness) {
  listColumns.push({
    heading: "Oddness (p)",
    isNumeric: true,
    cell: (row, odd = oddnessOf(row)) => (odd ? [html("span", odd.isOdd ? { class: "is-odd" } : {}, odd.isOdd && "odd ", pText(odd.p))] : []),
    key: row => fleet.oddness.ranks[row],
  });
}
if (fleet.oddness || fleet.reasons.length) {
  listColumns.push({
    heading: "Main reasons",
    className: "reasons",
    cell: row => reasonTexts(row).map(text => html("span", {}, text, " ")),
    key: row => reasonsOf(row)[0]?.[0] ?? oddnessOf(row)?.name ?? null,
  });
}
const classOf = column => ({ class: column.className ?? (column.isNumeric ? "number" : "") });

function listRow(row) {
  const link = html("a", { href: addressOf(row), tabindex: -1 }, ids[row]);
  const cells = listColumns.slice(1).map(column => html("td", classOf(column), ...column.cell(row)));
  return html("tr", { "data-row": row }, html("th", { scope: "row" }, link), ...cells);
}

/** Puts the matching rows from the place `first` up to `last` on the page. */
function showRows(first, last) {
  Object.assign(list, { first, last: Math.min(last, list.matching.length) });
  body.replaceChildren(...list.matching.slice(list.first, list.last).map(listRow));
  byId("earlier").hidden = first === 0;
  byId("more").hidden = list.last === list.matching.length;
  markChosen();
}

/** The Tab key stops at one row only, from which the arrow keys go on. */
function markChosen() {
  const chosen = body.querySelector(`[data-row="${list.chosen}"]`), place = list.matching.indexOf(list.chosen);
  for (const each of body.rows) {
    each.ariaCurrent = each === chosen ? "true" : null;
    each.querySelector("a").tabIndex = each === (chosen ?? body.rows[0]) ? 0 : -1;
  }
  byId("previous").disabled = place <= 0;
  byId("next").disabled = place === list.matching.length - 1;
  return chosen;
}

/** Marks a row, and scrolls the list, but not the page, to it. */
function revealRow(row) {
  list.chosen = row;
  const place = list.matching.indexOf(row), hadFocus = body.contains(document.activeElement);
  if (place >= 0 && (place < list.first || place >= list.last)) {
    const first = Math.max(place - ROWS_AT_ONCE / 2, 0);
    showRows(first, first + ROWS_AT_ONCE);
  }
  const chosen = markChosen(), box = table.parentElement;
  if (!chosen) return;
  const [own, frame] = [chosen, box].map(node => node.getBoundingClientRect());
  const top = frame.top + table.tHead.offsetHeight, bottom = Math.max(Math.min(frame.bottom, innerHeight), top + own.height);
  box.scrollTop += Math.min(own.top - top, 0) + Math.max(own.bottom - bottom, 0);
  if (hadFocus) chosen.querySelector("a").focus({ preventScroll: true });
}

function searchText(row) {
  const odd = notableOddness(row), names = reasonsOf(row).map(([name]) => name);
  if (odd) names.push(odd.name, odd.direction);
  const labels = fleet.columns.filter(column => column.decimals === null).map(column => cellText(column, row));
  return [...labels, ...names].join(" ").toLowerCase();
}

function filterRows() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [onlyOdd, onlyDrawn] = ["only-odd", "only-drawn"].map(id => byId(id).checked);
  if (words.length) searchTexts ??= ids.map((_, row) => searchText(row));
  list.matching = list.sorted.filter(row =>
    words.every(word => searchTexts[row].includes(word)) && (!onlyOdd || fleet.oddness.isOdd[row]) && (!onlyDrawn || hasDetails(row)));
  const [matching, all] = [list.matching.length, ids.length].map(count => fixed(count, 0));
  byId("count").value = matching === all ? `${all} in all` : `${matching} of ${all}`;
  showRows(0, ROWS_AT_ONCE);
  table.parentElement.scrollTop = 0;
}

/** Rows whose key is null come last in either direction. */
function sortRows(key, isNumeric, sign) {
  const keys = ids.map((_, row) => key(row)), compare = isNumeric ? (a, b) => a - b : collator.compare;
  const isBlank = row => keys[row] === null;
  list.sorted.sort((a, b) => (isBlank(a) || isBlank(b) ? isBlank(a) - isBlank(b) : sign * compare(keys[a], keys[b])));
  for (const heading of table.tHead.rows[0].cells) heading.ariaSort = null;
  byId("order").hidden = true;
  filterRows();
}

/** Numbers first fall and texts first rise; sorting by the same column again turns that round. */
function sortByColumn(k) {
  const column = listColumns[k], heading = table.tHead.rows[0].cells[k];
  const falls = heading.ariaSort ? heading.ariaSort === "ascending" : column.isNumeric;
  sortRows(column.key, column.isNumeric, falls ? -1 : 1);
  heading.ariaSort = falls ? "descending" : "ascending";
}

/** A variable's share in a flight's prediction, or null if the page does not have it. */
function shareOf(row, variable) {
  const k = fleet.shares.names.findIndex(name => isSameVariable(name, variable));
  if (k < 0) return null;
  return reasonsOf(row).find(([name]) => name === fleet.shares.names[k])?.[1] ?? detailsOf(row)?.shares[k] ?? null;
}

/** The mean of a flight's curve in a stretch, or null if the page does not have it. */
function meanOf(row, variable, [start, end]) {
  const k = fleet.curves.findIndex(curve => curve.name === variable);
  if (k < 0 || !hasDetails(row)) return null;
  const [times, values] = curveOf(detailsOf(row), k);
  const within = values.filter((value, at) => start <= times[at] && times[at] <= end && !Number.isNaN(value));
  return within.length ? sum(within) / within.length : null;
}

/** Puts first the flights in which a finding shows most, by the best measure that the page has. */
function sortByFinding({ variable, stretch }) {
  const orders = [
    [row => shareOf(row, variable), `Sorted by how much ${variable} raised the prediction.`],
    stretch && [row => meanOf(row, variable, stretch), `Sorted by the mean of ${variable} at ${spanText(...stretch)}, highest first.`],
    [row => (isSameVariable(oddnessOf(row)?.name, variable) ? fleet.oddness.ranks[row] : null), `First those that are most unusual in ${variable}.`],
  ];
  const [key, text] = orders.find(order => order && list.sorted.some(row => order[0](row) !== null)) ?? [];
  if (!key) return;
  sortRows(key, true, -1);
  Object.assign(byId("order"), { hidden: false, textContent: text });
}

/** Chooses the flight that lies `step` rows below the chosen one. */
function stepBy(step) {
  const row = list.matching[list.matching.indexOf(list.chosen) + step];
  if (row !== undefined) choose(row, { keepsHistory: false });
}

function startList() {
  table.style.setProperty("--columns", listColumns.filter(column => !column.className).length);
  table.tHead.rows[0].append(...listColumns.map((column, k) =>
    html("th", { scope: "col", ...classOf(column) }, button(column.heading, () => sortByColumn(k)))));
  byId("only-odd").parentElement.hidden = !fleet.oddness?.isOdd.includes(1);
  byId("only-drawn").parentElement.hidden = !fleet.notDrawn;
  for (const id of ["search", "only-odd", "only-drawn"]) byId(id).addEventListener("input", filterRows);
  byId("earlier").addEventListener("click", () => showRows(Math.max(list.first - ROWS_AT_ONCE, 0), list.last));
  byId("more").addEventListener("click", () => showRows(list.first, list.last + ROWS_AT_ONCE));
  byId("previous").addEventListener("click", () => stepBy(-1));
  byId("next").addEventListener("click", () => stepBy(1));
  body.addEventListener("click", event => {
    const clicked = event.target.closest("tr");
    if (!clicked || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    clicked.querySelector("a").focus({ preventScroll: true });
    choose(Number(clicked.dataset.row), { keepsHistory: true });
    bringFlightIntoView();
  });
  body.addEventListener("keydown", event => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    list.chosen = Number(event.target.closest("tr").dataset.row);
    stepBy(step);
  });
  sortByColumn(fleet.sortedBy);
}
