// Lines, marks and shaded stretches on two axes, as SVG. Colours come from the style sheet.

// A child that is a string stays text.
function element(tag, attributes = {}, ...children) {
  const drawn = ["svg", "g", "path", "rect", "text"].includes(tag);
  const made = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const brief = (value) => String(+value.toPrecision(4));

function extent(values) {
  const known = values.filter(Number.isFinite);
  const [low, high] = [Math.min, Math.max].map((pick) => known.reduce((a, b) => pick(a, b), known[0] ?? 0));
  const room = (high - low || Math.abs(high) || 1) * 0.06;
  return [low - room, high + room];
}

function roundTicks([low, high], most, least = 0) {
  const rough = Math.max((high - low) / most, least);
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(rough))).find((one) => one >= rough);
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: most + 1 }, (_, at) => +((first + at) * step).toPrecision(12));
  return ticks.filter((tick) => tick <= high);
}

// A point is [x, y, words]. A y of null breaks its line. A stretch has `x` or `y`, each [from, to].
function plot({ series, stretches = [], x = {}, y = {}, height = 190 }, width) {
  const points = series.flatMap((one) => one.points).filter((point) => Number.isFinite(point[1]));
  const across = extent(x.range ?? points.map((point) => point[0]));
  const up = extent([...points.map((point) => point[1]), ...stretches.flatMap((one) => one.y ?? [])]);
  const levels = roundTicks(up, 5).map((tick) => [tick, `${tick}${y.suffix ?? ""}`]);
  const left = 12 + 7.5 * Math.max(2, ...levels.map(([, text]) => text.length));
  const [right, top, bottom] = [width - 4, 20, height - 36];
  const scale = ([low, high], from, to) => (value) => +(from + (to - from) * ((value - low) / (high - low))).toFixed(1) || 0;
  const [px, py] = [scale(across, left, right), scale(up, bottom, top)];
  const label = (text, atX, atY, anchor) => element("text", { x: atX, y: atY, "text-anchor": anchor }, text);

  const drawing = element("svg", { width, height, role: "img" }, label(y.title ?? "", 0, 11, "start"));
  for (const { x: xs = across, y: ys = up, tone } of stretches) {
    const size = { width: Math.max(px(xs[1]) - px(xs[0]), 2), height: py(ys[0]) - py(ys[1]) };
    drawing.append(element("rect", { x: px(xs[0]), y: py(ys[1]), ...size, class: `stretch ${tone}` }));
  }
  for (const [tick, text] of levels) {
    drawing.append(element("path", { d: `M${left} ${py(tick)}H${right}`, class: "grid" }), label(text, left - 6, py(tick) + 4, "end"));
  }
  for (const tick of roundTicks(across, Math.max(Math.floor((right - left) / (x.room ?? 45)), 1), x.step ?? 0)) {
    const middle = Math.min(px(tick), width - (x.room ?? 20) / 2 + 8);
    (x.words?.(tick) ?? [`${tick}${x.suffix ?? ""}`]).forEach((text, row) => drawing.append(label(text, middle, bottom + 15 * (row + 1), "middle")));
  }
  drawing.append(label(x.title ?? "", (left + right) / 2, height - 4, "middle"));
  series.forEach(({ points: own, line = true, marks = own.length <= 200, look = "candidate" }) => {
    const known = (point) => Number.isFinite(point?.[1]);
    const place = (point) => `${px(point[0])} ${py(point[1])}`;
    const strokes = own.map((point, at) => (known(point) ? (known(own[at - 1]) ? "L" : "M") + place(point) : ""));
    const mark = look === "baseline" ? "m-2.5 0a2.5 2.5 0 1 0 0-.1" : "m-3 0l3-3 3 3-3 3z";
    const group = drawing.appendChild(element("g", { class: `series ${look}` }));
    if (line) group.append(element("path", { d: strokes.join(""), class: "trace" }));
    if (marks) group.append(element("path", { d: own.filter(known).map((point) => `M${place(point)}${mark}`).join(""), class: "marks" }));
  });

  const readout = element("p", { class: "remark readout" });
  for (const event of ["pointermove", "click"]) {
    drawing.addEventListener(event, ({ clientX, clientY }) => {
      const box = drawing.getBoundingClientRect();
      const distance = (point) => Math.hypot(box.x + px(point[0]) - clientX, box.y + py(point[1]) - clientY);
      readout.textContent = points.reduce((a, b) => (distance(b) < distance(a) ? b : a), points[0])?.[2] ?? "";
    });
  }
  const keys = series.filter((one) => one.name).map((one) => element("span", { class: `series ${one.look}` }, one.name));
  return [drawing, element("p", { class: "remark legend" }, ...keys), readout];
}
