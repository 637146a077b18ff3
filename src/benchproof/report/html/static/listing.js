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
    this.written = [...this.rows];
    const shown = (row) => row.querySelectorAll(".line > :not(.picture), .details p.step");
    this.words = new Map(this.rows.map((row) => [row, [...shown(row)].map((cell) => cell.textContent).join(" ").toLowerCase()]));
    this.id = section.id;
    this.order = null;

    addEventListener("popstate", () => this.restore());
    section.querySelector(".controls").addEventListener("input", () => {
      this.remember();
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
    this.restore();
  }

  // In the browser's history, so that Back and a reload find it.
  remember() {
    history.replaceState({ ...history.state, [this.id]: [this.search.value, this.kind?.value, this.order] }, "");
  }

  // A link makes a new entry in the history, which starts as the page is.
  restore() {
    const kept = history.state?.[this.id];
    this.arrived = !kept;
    if (kept) {
      this.search.value = kept[0];
      if (this.kind) this.kind.value = kept[1];
      if (String(kept[2]) !== String(this.order)) this.sort(kept[2]);
    }
    this.remember();
    this.filter();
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

  // An order is a column and whether it rises, or null for the page's own.
  sort(order) {
    const headers = this.table.tHead.rows[0].cells;
    [this.order, this.rows] = [order, [...this.written]];
    for (const header of headers) header.removeAttribute("aria-sort");
    if (order) {
      const [at, rising] = order;
      const byName = headers[at].matches(".name");
      headers[at].setAttribute("aria-sort", rising ? "ascending" : "descending");
      const key = (cell) => (byName ? cell.textContent : +cell.dataset.sort.replace("inf", "Infinity"));
      const keys = new Map(this.rows.map((row) => [row, key(row.rows[0].cells[at])]));
      const compare = byName ? collator.compare : (a, b) => (a > b) - (a < b);
      this.rows.sort((a, b) => (rising ? 1 : -1) * compare(keys.get(a), keys.get(b)));
    }
    for (const row of this.rows) this.table.append(row);
  }

  // Names start from A, and figures from the largest.
  sortBy(header) {
    const before = header.getAttribute("aria-sort");
    this.sort([header.cellIndex, before ? before === "descending" : header.matches(".name")]);
    this.remember();
    this.filter();
  }

  clicked(target) {
    if (target.closest("thead button")) return this.sortBy(target.closest("th"));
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

  // A link that was just followed wins over whatever hides its row.
  reveal(row, followed) {
    if (row.hidden && !(followed || this.arrived)) return;
    if (row.hidden) {
      this.search.value = "";
      if (this.kind) this.kind.value = "";
      this.remember();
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
  const follow = (followed) => {
    const row = document.getElementById(location.hash.slice(1));
    listings.find((one) => one.words.has(row))?.reveal(row, followed);
  };
  addEventListener("hashchange", () => follow(false));
  addEventListener("click", ({ target }) => target.hash && target.hash === location.hash && follow(true));
  follow(false);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input") || !listings.length) return;
    event.preventDefault();
    listings[0].search.focus();
  });
});
