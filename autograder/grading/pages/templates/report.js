"use strict";
const $ = (id) => document.getElementById(id);
const body = $("roll").tBodies[0];
const headings = [...$("roll").tHead.rows[0].cells];
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const scroller = $("roll").parentElement;
let learners = [...body.rows].map((row) => ({
  row,
  words: plain(`${row.cells[0].firstChild.textContent} ${row.dataset.ids}`),
}));

function draw() {
  const typed = plain($("search").value).split(/[\s,]+/);
  const [kind, section] = [$("show").value, $("section").value];
  const shown = learners.filter(
    ({ row, words }) =>
      typed.every((each) => words.includes(each)) &&
      row.dataset.is.includes(kind) &&
      (!section || row.dataset.section === section),
  );
  scroller.scrollTop = 0;
  body.replaceChildren();
  body.classList.remove("whole");
  body.append(...shown.map(({ row }) => row));
  const chosen = [section, kind && $("show").selectedOptions[0].text].filter(Boolean).join(", ");
  $("shown").textContent = `${shown.length} of ${learners.length} learners${chosen && `: ${chosen}`}`;
}

// Cells with nothing to compare go last, whichever way the rest go.
function sortBy(heading, column) {
  const isFigure = heading.classList.contains("figure");
  const before = heading.getAttribute("aria-sort");
  const isAscending = before ? before === "descending" : !isFigure;
  const keyed = learners.map(({ row, words }) => {
    const text = row.cells[column].firstChild?.textContent ?? "";
    const key = isFigure ? parseFloat(text) : text;
    return { row, words, key, isBlank: isFigure ? Number.isNaN(key) : !key };
  });
  const order = isFigure ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
  keyed.sort((a, b) => a.isBlank - b.isBlank || order(a.key, b.key) * (isAscending ? 1 : -1) || 0);
  learners = keyed;
  draw();
  headings.forEach((each) => each.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
}

headings.forEach((heading, column) => (heading.onclick = () => sortBy(heading, column)));
for (const id of ["search", "show", "section"]) $(id).oninput = draw;
document.querySelector(".tools").hidden = false;
draw();
scroller.onscroll = () => {
  const { scrollTop, clientHeight, scrollHeight } = scroller;
  if (scrollTop && scrollTop + 1.5 * clientHeight > scrollHeight) body.classList.add("whole");
};

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((each) => (each.open = true));
});
addEventListener("afterprint", () => folded.forEach((each) => (each.open = false)));
