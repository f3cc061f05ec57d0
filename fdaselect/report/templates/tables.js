// Lets the reader sort every table of the class "sortable", and filter the longer ones.
// A cell sorts by its data-sort attribute if it has one, and otherwise by its text.
(() => {
  "use strict";
  const MIN_ROWS_TO_FILTER = 8;
  const collator = new Intl.Collator("en", { numeric: true });

  function sortKey(cell, isNumeric) {
    const text = (cell.dataset.sort ?? cell.textContent).trim();
    if (!isNumeric) return text || null;
    const number = parseFloat(text.replace(/[,<>]/g, "").replace("−", "-"));
    return Number.isNaN(number) ? null : number;
  }

  function sortBy(table, heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const each of heading.parentElement.cells) each.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const body = table.tBodies[0];
    const cells = [...body.rows].map(row => row.cells[heading.cellIndex]);
    const isNumeric = heading.classList.contains("number") || cells.every(cell => isFinite(cell.dataset.sort));
    const compare = isNumeric ? (a, b) => a - b : collator.compare;
    const keyed = cells.map(cell => [sortKey(cell, isNumeric), cell.parentElement]);
    // Blank cells come last in either direction.
    keyed.sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b)));
    body.replaceChildren();
    for (const [, row] of keyed) body.append(row);
  }

  function addSortButtons(table) {
    for (const heading of table.tHead.rows[0].cells) {
      const button = document.createElement("button");
      button.type = "button";
      button.append(...heading.childNodes);
      button.addEventListener("click", () => sortBy(table, heading));
      heading.append(button);
    }
  }

  function addFilter(table) {
    const rows = [...table.tBodies[0].rows];
    const [box, input, count] = ["p", "input", "output"].map(tag => document.createElement(tag));
    box.className = "filter";
    input.type = "search";
    input.placeholder = input.ariaLabel = "Filter the rows";
    input.addEventListener("input", () => {
      const words = input.value.toLowerCase().split(/\s+/);
      let shown = 0;
      for (const row of rows) {
        const text = [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase();
        const matches = words.every(word => text.includes(word));
        row.classList.toggle("filtered-out", !matches);
        shown += matches;
      }
      count.value = shown < rows.length ? `${shown} of ${rows.length} rows` : "";
    });
    box.append(input, count);
    table.closest(".scroll").before(box);
  }

  for (const table of document.querySelectorAll("table.sortable")) {
    const nRows = table.tBodies[0].rows.length;
    if (nRows > 1) addSortButtons(table);
    if (nRows >= MIN_ROWS_TO_FILTER) addFilter(table);
  }
})();
