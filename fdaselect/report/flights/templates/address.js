// The fragment of the address says what is shown: #flight=ID&variable=NAME&start=-20&end=-12.
let focus = { variable: null, stretch: null };

const fragment = () => new URLSearchParams(location.hash.slice(1));

function addressOf(row) {
  const parts = fragment();
  parts.set("flight", ids[row]);
  return `#${parts}`;
}

function choose(row, { keepsHistory }) {
  history[keepsHistory ? "pushState" : "replaceState"](null, "", addressOf(row));
  revealRow(row);
  showFlight(row, focus);
}

/** Below the list on a narrow screen, or scrolled away on a wide one, it would change unseen. */
function bringFlightIntoView() {
  const { top } = byId("flight").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("flight").scrollIntoView();
}

function followAddress() {
  const parts = fragment(), variable = parts.get("variable"), id = parts.get("flight");
  const stretch = ["start", "end"].map(name => parseFloat(parts.get(name)));
  const isNewFinding = variable !== null && variable !== focus.variable;
  focus = { variable, stretch: stretch.every(Number.isFinite) ? stretch : null };
  if (isNewFinding) sortByFinding(focus);
  const row = id === null ? list.matching.find(hasDetails) ?? list.sorted[0] : ids.indexOf(id);
  revealRow(row);
  if (row < 0) showNoFlight(id);
  else showFlight(row, focus);
  if (id !== null) bringFlightIntoView();
}

startList();
followAddress();
addEventListener("hashchange", followAddress);
