// Drawing each chart only once it is about to be seen, and again when its width changes.

// For each kind of chart, a function from its data to its figures. A figure has a caption, and
// either `content` or what `plot` takes.
const figures = {};

function draw(holder) {
  if (!holder.clientWidth || holder.dataset.width === String(holder.clientWidth)) return;
  holder.dataset.width = holder.clientWidth;
  const made = figures[holder.dataset.kind](JSON.parse(holder.dataset.chart));
  if (!holder.children.length) holder.append(...made.map((one) => element("figure", {}, element("figcaption", {}, one.caption))));
  const widths = [...holder.children].map((figure) => figure.clientWidth);
  made.forEach((one, at) => {
    const figure = holder.children[at];
    if (one.content && figure.children.length > 1) return;
    figure.replaceChildren(figure.firstChild, ...(one.content ?? plot(one, widths[at])));
    figure.querySelector("svg")?.setAttribute("aria-label", one.caption);
  });
}

const sizes = new ResizeObserver((entries) => requestAnimationFrame(() => entries.forEach((one) => draw(one.target))));

function watchCharts(holders) {
  for (const holder of holders) {
    draw(holder);
    sizes.observe(holder);
  }
}

addEventListener("DOMContentLoaded", () => watchCharts(document.querySelectorAll("section > .charts")));
