// Sorting, filtering, opening and linking to the rows of a listing.

const collator = new Intl.Collator("en", { numeric: true });

function opener(row) {
  return row.querySelector(".name button");
}

function setOpen(row, open) {
  opener(row).setAttribute("aria-expanded", open);
  row.rows[1].hidden = !open;
  if (open) watchCharts(row.querySelectorAll(".charts"));
}

class Listing {
  constructor(section) {
    this.table = section.querySelector("table");
    this.search = section.querySelector("input");
    this.kind = section.querySelector("select");
    this.count = section.querySelector("output");
    this.rest = section.querySelector(".rest");
    this.most = Number(section.dataset.first);
    this.rows = [...this.table.tBodies];
    this.words = new Map(this.rows.map((row) => [row, `${row.dataset.kind} ${row.textContent}`.toLowerCase()]));

    // Kept in the browser's history, so that Back and a reload find it.
    const restore = () => {
      const [terms, kind] = history.state?.[section.id] ?? [this.search.value, this.kind?.value];
      this.search.value = terms;
      if (this.kind) this.kind.value = kind;
      this.filter();
    };
    addEventListener("popstate", restore);
    section.querySelector(".controls").addEventListener("input", () => {
      history.replaceState({ ...history.state, [section.id]: [this.search.value, this.kind?.value] }, "");
      this.filter();
    });
    this.rest.addEventListener("click", () => {
      const next = this.matching[this.most];
      this.most = Infinity;
      this.filter();
      opener(next).focus();
    });
    this.table.addEventListener("click", (event) => this.clicked(event.target));
    this.table.addEventListener("keydown", (event) => this.pressed(event));
    restore();
  }

  filter() {
    const terms = this.search.value.toLowerCase().split(/\s+/);
    const kind = this.kind?.value;
    this.matching = [];
    for (const row of this.rows) {
      const words = this.words.get(row);
      row.hidden = (kind && row.dataset.kind !== kind) || !terms.every((t) => words.includes(t));
      if (!row.hidden) row.classList.toggle("later", this.matching.push(row) > this.most);
    }
    const found = this.matching.length;
    this.count.value = found < this.rows.length ? `${found} of ${this.rows.length}` : "";
    this.rest.hidden = found <= this.most;
    this.rest.textContent = `Show the other ${Math.max(found - this.most, 0)}`;
  }

  // Names start from A, and figures from the largest.
  sort(header) {
    const byName = header.matches(".name");
    const before = header.getAttribute("aria-sort");
    const rising = before ? before === "descending" : byName;
    for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", rising ? "ascending" : "descending");
    const at = header.cellIndex;
    const key = (cell) => (byName ? cell.textContent : +cell.dataset.sort.replace("inf", "Infinity"));
    const keys = new Map(this.rows.map((row) => [row, key(row.rows[0].cells[at])]));
    const compare = byName ? collator.compare : (a, b) => (a > b) - (a < b);
    this.rows.sort((a, b) => (rising ? 1 : -1) * compare(keys.get(a), keys.get(b)));
    for (const row of this.rows) this.table.append(row);
    this.filter();
  }

  clicked(target) {
    if (target.closest("thead button")) return this.sort(target.closest("th"));
    const row = target.closest("tbody .line")?.parentNode;
    const selecting = !target.closest("button") && !getSelection().isCollapsed;
    if (row && !selecting) setOpen(row, row.rows[1].hidden);
  }

  pressed(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !event.target.matches("tbody .name button")) return;
    event.preventDefault();
    const next = this.matching[this.matching.indexOf(event.target.closest("tbody")) + step];
    if (!next) return;
    opener(next).focus({ preventScroll: true });
    next.rows[0].scrollIntoView({ block: "nearest" });
  }

  // A link wins over whatever hides its row.
  reveal(row) {
    if (row.hidden) {
      this.search.value = "";
      if (this.kind) this.kind.value = "";
      this.filter();
    }
    row.classList.remove("later");
    setOpen(row, true);
    row.scrollIntoView();
    opener(row).focus({ preventScroll: true });
  }
}

addEventListener("DOMContentLoaded", () => {
  const listings = [...document.querySelectorAll(".listing")].map((one) => new Listing(one));
  const follow = () => {
    const row = document.getElementById(location.hash.slice(1));
    listings.find((one) => one.words.has(row))?.reveal(row);
  };
  addEventListener("hashchange", follow);
  follow();
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input") || !listings.length) return;
    event.preventDefault();
    listings[0].search.focus();
  });
});
