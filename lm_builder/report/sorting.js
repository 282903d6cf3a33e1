// A click on a heading sorts its table: by `data-value`, or by text where neither cell has one.
for (const table of document.querySelectorAll("table.sortable")) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headings.forEach(other => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");
    const compare = (first, second) => {
      const [a, b] = [first.cells[column], second.cells[column]];
      if (!("value" in a.dataset || "value" in b.dataset)) return direction * a.textContent.localeCompare(b.textContent, "en", {numeric: true});
      if (!a.dataset.value || !b.dataset.value) return !a.dataset.value - !b.dataset.value;
      return direction * (a.dataset.value - b.dataset.value);
    };
    table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
  }));
}
