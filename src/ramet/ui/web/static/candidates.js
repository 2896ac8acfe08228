// Every candidate, to search and sort.

const PAGE_ROWS = 50;
const listChoice = { search: "", outcome: "", seat: "", order: "newest", page: 0 };

function candidateList() {
  const [menus, body] = [slot(), slot()];
  const choose = (key) => (value) => Object.assign(listChoice, { [key]: value, page: 0 });
  const oninput = (event) => { choose("search")(event.target.value); draw(); };
  const search = h("input", { id: "search", type: "search", placeholder: "Search", "aria-label": "Search candidates", value: listChoice.search, oninput });

  function update() {
    const [outcomes, seats] = [Object.keys(run.summary.outcomes).sort(), Object.keys(run.summary.seats)];
    fill(menus, [outcomes, seats], () => [
      menu("Outcome", [["", "Any outcome"], ...named(outcomes)], listChoice.outcome, choose("outcome")),
      seats.length > 1 && menu("Seat", [["", "Any seat"], ...named(seats)], listChoice.seat, choose("seat")),
      menu("Order", [["newest", "Newest first"], ["oldest", "Oldest first"], ["best", "Best first"]], listChoice.order, choose("order")),
    ]);
    const rows = chosenCandidates();
    const pages = Math.ceil(rows.length / PAGE_ROWS);
    const page = Math.min(listChoice.page, pages - 1);
    const shown = rows.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
    patch(body, rows.length
      ? [candidateTable(shown, { words: searchWords() }), h("div.row", pager(page, pages, (to) => (listChoice.page = to)), h("span.grow"), note(counted(rows.length, "candidate")))]
      : empty(run.rows.size > 1 ? "No candidate matches." : "No candidate has ended yet."));
  }
  return { element: card("Candidates", [search, menus], body), update };
}

const searchWords = () => listChoice.search.toLowerCase().split(/\s+/).filter(Boolean);

function chosenCandidates() {
  const { outcome, seat, order } = listChoice;
  const words = searchWords();
  const matches = (row) => {
    const text = [row.id, row.label, row.outcome, row.seat, row.operator, row.target, row.summary, row.reason, row.earlier].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const rows = candidates().filter((row) =>
    (!outcome || row.outcome === outcome) && (!seat || row.seat === seat) && (!words.length || matches(row)));
  if (order !== "best") return order === "newest" ? rows.reverse() : rows;
  const [first] = objectiveNames();
  const measured = rows.filter(isMeasured).sort((a, b) => gainIn(first, a.metrics[first], b.metrics[first]));
  return [...measured, ...rows.filter((row) => !isMeasured(row))];
}
