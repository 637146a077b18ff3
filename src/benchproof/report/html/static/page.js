// The figures of a report.

const counted = (values) => values.map((_, at) => at + 1);
const roundAxis = (count) => ({ title: "round", showgrid: false, dtick: count < 8 ? 1 : undefined });

// The sides differ in line and marker too, so that they can be told apart without colour.
function sideStyle(name, colours) {
  return name === "baseline"
    ? { color: colours.faint, dash: "dot", symbol: "circle-open" }
    : { color: colours.accent, dash: "solid", symbol: "diamond" };
}

function latencyFigure({ sides, unit }, colours) {
  const traces = Object.entries(sides).map(([name, values]) => {
    const { color, dash } = sideStyle(name, colours);
    return { name, x: values.map((_, at) => at), y: values, mode: "lines", line: { color, dash, width: 1.5 } };
  });
  const layout = { x: { title: "percentile" }, y: { title: unit }, hovermode: "x unified" };
  return { caption: "Latency of single requests", traces, layout };
}

figures.rounds = ({ sides, unit, threshold, latencies }, colours) => {
  const named = Object.entries(sides).map(([name, values]) => ({ name, values, ...sideStyle(name, colours) }));
  const rounds = Math.max(...named.map((side) => side.values.length));
  const distributions = {
    caption: "Distribution",
    traces: named.map(({ name, values, color, symbol }) => ({
      type: "box",
      name,
      y: values,
      boxpoints: values.length > 500 ? "outliers" : "all",
      pointpos: 0,
      jitter: 0.6,
      hoveron: "points",
      hoverinfo: "y",
      fillcolor: "rgba(0, 0, 0, 0)",
      line: { color, width: 1 },
      marker: { color, symbol, size: 5 },
    })),
    layout: { x: { showgrid: false }, y: { title: unit }, showlegend: false },
  };
  const inOrder = {
    caption: "Rounds in order",
    traces: named.map(({ name, values, color, dash, symbol }) => ({
      name,
      x: counted(values),
      y: values,
      mode: values.length > 200 ? "lines" : "lines+markers",
      line: { color, dash, width: 1.3 },
      marker: { color, symbol, size: 5 },
    })),
    layout: { x: roundAxis(rounds), y: { title: unit }, hovermode: "x unified" },
  };
  if (threshold === undefined) return [distributions, inOrder];
  const changes = sides.candidate.map((value, at) => value === null ? null : 100 * (value / sides.baseline[at] - 1));
  const band = { type: "rect", xref: "paper", x0: 0, x1: 1, y0: -threshold, y1: threshold };
  const paired = {
    caption: "Change in each round, against the threshold",
    traces: [{ x: counted(changes), y: changes, mode: "markers", hoverinfo: "x+y", marker: { color: colours.ink, size: 5 } }],
    layout: {
      x: roundAxis(rounds),
      y: { ticksuffix: "%", hoverformat: "+.2f", zeroline: true, zerolinecolor: colours.faint },
      shapes: [{ ...band, fillcolor: colours.band, line: { width: 0 }, layer: "below" }],
    },
  };
  return [latencies ? latencyFigure(latencies, colours) : distributions, inOrder, paired];
};

figures.flame = ({ names, parents, times, growths, sizes }, colours) => {
  const own = times.map(([before, after]) => before + after);
  const depths = [];
  parents.forEach((parent, at) => {
    depths.push(parent === null ? 1 : depths[parent] + 1);
    if (parent !== null) own[parent] -= times[at][0] + times[at][1];
  });
  const changes = times.map(([before, after]) => after - before);
  const largest = Math.max(1, ...changes.map(Math.abs));
  const withoutFile = (name) => name.replace(/ \([^()]*\)$/, "");
  const trace = {
    type: "icicle",
    ids: names.map((_, at) => `f${at}`),
    parents: parents.map((parent) => (parent === null ? "" : `f${parent}`)),
    values: own.map((time) => Math.max(time, 0)),
    labels: names.map((name, at) => `${literal(shortened(withoutFile(name).split(".<locals>.").at(-1), 32))} ${growths[at]}`),
    hovertext: names.map((name, at) => `${literal(name)}<br>${sizes[at]} (${growths[at]})`),
    hoverinfo: "text",
    textposition: "middle center",
    textfont: { color: colours.ink, size: 12 },
    tiling: { orientation: "v", flip: "y" },
    pathbar: { side: "bottom" },
    leaf: { opacity: 1 },
    marker: {
      colors: changes,
      colorscale: [[0, colours.cold], [0.5, colours.band], [1, colours.hot]],
      cmin: -largest,
      cmax: largest,
      line: { color: colours.card, width: 1 },
    },
  };
  const caption =
    "Differential flame graph. Width is the time on both sides together; red and + grew, " +
    "blue and - shrank. Click a frame to zoom.";
  const layout = {
    height: 26 * Math.max(...depths) + 28,
    margin: { l: 0, r: 0, t: 4, b: 24 },
    uniformtext: { minsize: 11, mode: "hide" },
  };
  return [{ caption, traces: [trace], layout }];
};

figures.coz = ({ curves }, colours) => {
  const symbols = ["circle", "square", "diamond", "triangle-up", "x", "star"];
  const tones = [colours.accent, colours.bad, colours.good, colours.faint];
  const traces = curves.map(({ name, points }, at) => ({
    name: literal(name),
    x: points.map((point) => point[0]),
    y: points.map((point) => point[1]),
    mode: "lines+markers",
    hovertext: literal(name),
    hoverinfo: "x+y+text",
    line: { color: tones[at % tones.length], width: 1.5 },
    marker: { symbol: symbols[at % symbols.length], size: 7 },
  }));
  const layout = {
    height: 320,
    showlegend: true,
    x: { title: "speed-up of the line", tickformat: ".0%" },
    y: { title: "speed-up of the program", tickformat: ".0%", zeroline: true, zerolinecolor: colours.faint },
  };
  return [{ caption: "What the program would gain if one line were faster", traces, layout }];
};
