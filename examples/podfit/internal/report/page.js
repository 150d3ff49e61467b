"use strict";
const filter = document.getElementById("filter");
const units = {m: 1e-3, Mi: 2 ** 20, Gi: 2 ** 30, min: 60, h: 3600, d: 86400};

// amount reads a cell such as 250m, 1.5Gi, 3d or -$1,200.
function amount(text) {
  const parts = /^(-?[\d.]+)(\w*)/.exec(text.replace(/[$,<]/g, ""));
  return parts ? parts[1] * (units[parts[2]] ?? 1) : -Number.MAX_VALUE;
}

// groupsOf keeps the rows of one subject together, such as a container's classes.
function groupsOf(table) {
  const groups = [];
  for (const row of [...table.tBodies[0].rows]) {
    if (row.classList.contains("starts")) groups.push([]);
    groups.at(-1).push(row);
  }
  return groups;
}

function sortBy(header) {
  const table = header.closest("table"), body = table.tBodies[0], numeric = header.classList.contains("number");
  const falling = header.ariaSort ? header.ariaSort === "ascending" : numeric;
  const keyed = groupsOf(table).map(rows => {
    const text = rows[0].cells[header.cellIndex].textContent;
    return {rows, key: numeric ? amount(text) : text};
  });
  keyed.sort((a, b) => ((a.key > b.key) - (a.key < b.key)) * (falling ? -1 : 1));
  body.replaceChildren();
  for (const {rows} of keyed) body.append(...rows);
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  header.ariaSort = falling ? "descending" : "ascending";
}

// What has every word and every quoted phrase stays. A word that ends in a slash is a whole namespace.
function applyFilter() {
  const terms = [...filter.value.toLowerCase().matchAll(/"([^"]*)"?|\S+/g)].map(found => found[1] ?? found[0]);
  for (const section of document.querySelectorAll("section")) {
    const table = section.querySelector("table");
    const groups = table ? groupsOf(table) : [...section.querySelectorAll("article")].map(card => [card]);
    const shown = groups.filter(parts => {
      const text = parts.flatMap(part => [...part.querySelectorAll("td, h3, p")]).map(cell => cell.textContent).join("/ ").toLowerCase();
      const stays = terms.every(term => term.endsWith("/") ? text.startsWith(term) : text.includes(term));
      for (const part of parts) part.hidden = !stays;
      return stays;
    }).length;
    section.hidden = shown === 0;
    section.querySelector("h2 span").textContent = shown < groups.length ? `${shown} of ${groups.length}` : shown;
  }
}

applyFilter();
filter.addEventListener("input", applyFilter);
document.addEventListener("click", ({target}) => {
  if (target.matches("th button")) {
    sortBy(target.parentElement);
  } else if (target.matches(".namespace td:first-child, .phrase td:first-child")) {
    const term = target.closest(".namespace") ? `${target.textContent}/` : `"${target.textContent}"`;
    filter.value = filter.value === term ? "" : term;
    applyFilter();
  }
});
