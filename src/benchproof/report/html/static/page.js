// The figures of a report.

figures.rounds = ({ sides, unit, threshold, latencies }) => {
  const bySide = (values, point) =>
    Object.entries(values).map(([name, own]) => ({ name, look: name === "baseline" ? name : "candidate", points: point(own, name) }));
  const spread = (values, size) => (own, name) =>
    own.filter(Number.isFinite).sort((a, b) => a - b).map((value, at, all) => [(100 * (at + 0.5)) / all.length, value, `${name}: ${brief(value)} ${size}`]);
  const from = latencies ?? { sides, unit };
  const distribution = {
    caption: latencies ? "Latency of single requests" : "Distribution",
    series: bySide(from.sides, spread(from.sides, from.unit)).map((one) => ({ ...one, marks: one.points.length < 60 })),
    x: { title: "percentile", range: [0, 100] },
    y: { title: from.unit },
  };
  const x = { title: threshold === undefined ? "value" : "round", step: 1 };
  const inOrder = {
    caption: "In the order of measuring",
    series: bySide(sides, (own, name) => own.map((value, at) => [at + 1, value, `${name}, ${x.title} ${at + 1}: ${value} ${unit}`])),
    x,
    y: { title: unit },
  };
  if (threshold === undefined) return [distribution, inOrder];
  const changes = sides.candidate.map((value, at) => (value === null ? NaN : 100 * (value / sides.baseline[at] - 1)));
  const paired = {
    caption: "Change in each round, against the threshold",
    series: [{ line: false, marks: true, points: changes.map((change, at) => [at + 1, change, `round ${at + 1}: ${brief(change)}%`]) }],
    stretches: [{ y: [-threshold, threshold], tone: "neutral" }],
    x,
    y: { suffix: "%" },
  };
  return [distribution, inOrder, paired];
};

figures.sizes = ({ sizes, of, sides, unit, cost }) => {
  const points = (own, name) => own.map((time, at) => [sizes[at], time, `${name}: ${brief(time)} ${unit} for ${sizes[at]} ${of}`]);
  const series = Object.entries(sides).map(([name, own]) => ({ name, look: name, points: points(own, name) }));
  return [{ caption: `The ${cost}, by the size of the input`, series, height: 240, x: { title: of, room: 60 }, y: { title: unit } }];
};

figures.coz = ({ curves }) => {
  const looks = ["candidate", "bad", "good", "baseline", "open", "neutral"];
  const series = curves.map(({ name, points }, at) => ({
    name,
    look: looks[at],
    points: points.map(([line, program]) => [100 * line, 100 * program, `${name}: ${brief(100 * program)}% at ${brief(100 * line)}%`]),
  }));
  const axes = { x: { title: "speed-up of the line", suffix: "%" }, y: { title: "speed-up of the program", suffix: "%" } };
  return [{ caption: "What the program would gain if one line were faster", series, height: 300, ...axes }];
};
