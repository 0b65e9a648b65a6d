"use strict";
const $ = (id) => document.getElementById(id);
const body = $("roll").tBodies[0];
const headings = [...$("roll").tHead.rows[0].cells];
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const learners = [...body.rows].map((row) => ({
  row,
  words: plain(`${row.cells[0].firstChild.textContent} ${row.dataset.ids}`),
}));

function filter() {
  const typed = plain($("search").value).split(/[\s,]+/);
  const [kind, section] = [$("show").value, $("section").value];
  let count = 0;
  for (const { row, words } of learners) {
    row.hidden = !(
      typed.every((each) => words.includes(each)) &&
      row.dataset.is.includes(kind) &&
      (!section || row.dataset.section === section)
    );
    count += !row.hidden;
  }
  const chosen = [section, kind && $("show").selectedOptions[0].text].filter(Boolean).join(", ");
  $("shown").textContent = `${count} of ${learners.length} learners${chosen && `: ${chosen}`}`;
}

// Cells with nothing to compare go last, whichever way the rest go.
function sortBy(heading, column) {
  const isFigure = heading.classList.contains("figure");
  const before = heading.getAttribute("aria-sort");
  const isAscending = before ? before === "descending" : !isFigure;
  const keyed = learners.map(({ row }) => {
    const text = row.cells[column].firstChild?.textContent ?? "";
    const key = isFigure ? parseFloat(text) : text;
    return { row, key, isBlank: isFigure ? Number.isNaN(key) : !key };
  });
  const order = isFigure ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
  keyed.sort((a, b) => a.isBlank - b.isBlank || order(a.key, b.key) * (isAscending ? 1 : -1) || 0);
  body.replaceChildren();
  body.append(...keyed.map(({ row }) => row));
  headings.forEach((each) => each.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
}

headings.forEach((heading, column) => (heading.onclick = () => sortBy(heading, column)));
for (const id of ["search", "show", "section"]) $(id).oninput = filter;
document.querySelector(".tools").hidden = false;
filter();

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((each) => (each.open = true));
});
addEventListener("afterprint", () => folded.forEach((each) => (each.open = false)));
