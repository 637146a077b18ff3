// The figure of a trend. All trends share one axis of commits.

figures.trend = ({ commits, values, unit, gaps, changes, holes }) => {
  const known = JSON.parse(document.getElementById("commits").dataset.commits);
  const points = commits.flatMap((commit, at) => {
    const [hash, date, title] = known[commit];
    const point = [commit, values[at], `${values[at]} ${unit} at ${hash.slice(0, 10)}, ${date}: ${title}`];
    return gaps.includes(at) ? [[commit, null], point] : [point];
  });
  const stretches = [
    ...holes.map((at) => ({ x: [at - 0.2, at + 0.2], tone: "open" })),
    ...changes.map(([since, commit, worse]) => ({ x: [since, commit], tone: worse ? "bad" : "good" })),
  ];
  // A run that stands in for a commit has an id that starts like its neighbours'.
  const short = (hash) => (/^[0-9a-f]{40,}$/.test(hash) ? hash.slice(0, 7) : hash.slice(-7));
  const words = (at) => (known[at] ? [short(known[at][0]), known[at][1]] : []);
  const caption =
    "By commit. Red is a change for the worse, green one for the better, and yellow a commit that was not fully judged. " +
    "The line breaks where no comparison links two commits.";
  const x = { range: [0, known.length - 1], step: 1, room: 100, words };
  return [{ caption, series: [{ points }], stretches, x, y: { title: unit }, height: 260 }];
};
