// The arrow keys move between the cells of the grid.

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export function addArrows(table) {
  for (const cell of table.querySelectorAll("tbody td:not(.lead)")) cell.tabIndex = -1;
  table.addEventListener("keydown", (event) => {
    const from = event.target.closest("td, th");
    if (!STEPS[event.key] || !from || event.target.closest("form") || event.altKey || event.ctrlKey || event.metaKey) return;
    const [down, right] = STEPS[event.key];
    const to = table.rows[from.parentElement.rowIndex + down]?.cells[from.cellIndex + right];
    (to?.querySelector("a, :enabled") ?? to)?.focus();
    event.preventDefault();
  });
}
