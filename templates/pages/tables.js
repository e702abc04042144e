// A table with `data-live-table` sorts by its headers' buttons: by a cell's `data-value`, or its text.
// A control with `data-narrows="TABLE_ID"` hides rows: a search field by their text and `data-words`,
// and a list by their `data-tags`. An element with `data-count="TABLE_ID"` shows how many are left.
for (const table of document.querySelectorAll("[data-live-table]")) {
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const rows = [...table.tBodies[0].rows];
  const texts = new Map(rows.map((row) => [row, plain(`${row.textContent} ${row.dataset.words ?? ""}`)]));
  const controls = [...document.querySelectorAll(`[data-narrows="${table.id}"]`)];

  const fits = (row, { type, value }) =>
    type === "search"
      ? plain(value).split(/\s+/).every((word) => texts.get(row).includes(word))
      : !value || (row.dataset.tags ?? "").split(" ").includes(value);
  const narrow = () => {
    for (const row of rows) row.hidden = !controls.every((control) => fits(row, control));
    const count = document.querySelector(`[data-count="${table.id}"]`);
    if (count) count.textContent = rows.filter((row) => !row.hidden).length;
  };
  controls.forEach((control) => control.addEventListener("input", narrow));
  window.addEventListener("pageshow", () => setTimeout(narrow));

  const { compare } = new Intl.Collator(document.documentElement.lang, { numeric: true });
  table.tHead.addEventListener("click", ({ target }) => {
    const header = target.closest("button")?.closest("th");
    if (!header) return;
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const value = (row) => {
      const cell = row.cells[header.cellIndex];
      return (cell.dataset.value ?? cell.textContent).trim();
    };
    const order = (a, b) => (isNaN(a - b) ? compare(a, b) : a - b);
    const blanksLast = (a, b) => !a - !b || sign * order(a, b);
    table.tBodies[0].append(...rows.sort((a, b) => blanksLast(value(a), value(b))));
  });
}
