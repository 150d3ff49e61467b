"use strict";
const filter = document.getElementById("filter");
const units = {m: 1e-3, Mi: 2 ** 20, Gi: 2 ** 30, min: 60, h: 3600, d: 86400};

// amount reads a cell such as 250m, 1.5Gi, 3d or -$1,200.
function amount(text) {
  const parts = /^(-?[\d.]+)(\w*)/.exec(text.replace(/[$,]/g, ""));
  return parts ? parts[1] * (units[parts[2]] ?? 1) : -Number.MAX_VALUE;
}

function sortBy(header) {
  const table = header.closest("table"), body = table.tBodies[0], numeric = header.classList.contains("number");
  const falling = header.ariaSort ? header.ariaSort === "ascending" : numeric;
  const keyed = [...body.rows].map(row => {
    const text = row.cells[header.cellIndex].textContent;
    return {row, key: numeric ? amount(text) : text};
  });
  keyed.sort((a, b) => ((a.key > b.key) - (a.key < b.key)) * (falling ? -1 : 1));
  body.replaceChildren();
  for (const {row} of keyed) body.append(row);
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  header.ariaSort = falling ? "descending" : "ascending";
}

// A row stays if it has every word. One that ends in a slash is a whole namespace.
function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const row of document.querySelectorAll(".sortable tbody tr")) {
    const text = [...row.cells].map(cell => cell.textContent.toLowerCase()).join("/ ");
    row.hidden = !words.every(word => word.endsWith("/") ? text.startsWith(word) : text.includes(word));
  }
}

filter.addEventListener("input", applyFilter);
document.addEventListener("click", ({target}) => {
  if (target.matches(".sortable th button")) {
    sortBy(target.parentElement);
  } else if (target.matches(".filters td:first-child")) {
    const namespace = target.textContent + "/";
    filter.value = filter.value === namespace ? "" : namespace;
    applyFilter();
  }
});
