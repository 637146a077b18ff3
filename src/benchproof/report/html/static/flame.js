// The differential flame graph. Its frames are buttons, so that the keyboard reaches them.

const LEVEL_PIXELS = 24;

figures.flame = ({ names, parents, times, growths, sizes, causes, anchor, alone }) => {
  const weights = times.map(([before, after]) => before + after);
  const changes = times.map(([before, after]) => after - before);
  const largest = Math.max(1, ...changes.map(Math.abs));
  const [starts, depths, used] = [[0], [0], weights.map(() => 0)];
  parents.forEach((parent, at) => {
    if (parent === null) return;
    [starts[at], depths[at]] = [starts[parent] + used[parent], depths[parent] + 1];
    used[parent] += weights[at];
  });
  const search = element("input", { type: "search", placeholder: "Find a function", "aria-label": "Find a function" });
  const [count, readout] = [element("output"), element("p", { class: "remark readout", "aria-live": "polite" })];
  const graph = element("div", { class: "flame", style: `height: ${LEVEL_PIXELS * (Math.max(...depths) + 1)}px` });
  const frames = names.map((name, at) => {
    const words = `${name}: ${sizes[at]} (${growths[at]})`;
    const short = name.replace(/ \([^()]*\)$/, "").split(".<locals>.").at(-1);
    const frame = element("button", { type: "button", title: words, tabindex: at ? -1 : 0 }, `${short} ${growths[at]}`);
    frame.style.bottom = `${LEVEL_PIXELS * depths[at]}px`;
    frame.style.background = `color-mix(in srgb, var(--${changes[at] > 0 ? "hot" : "cold"}) ${(100 * Math.abs(changes[at])) / largest}%, var(--band))`;
    frame.classList.toggle("cause", Object.values(causes).includes(at));
    frame.addEventListener("click", () => zoom(at));
    for (const event of ["focus", "pointerenter"]) frame.addEventListener(event, () => (readout.textContent = words));
    frame.addEventListener("keydown", (event) => move(event, at));
    return graph.appendChild(frame);
  });

  function zoom(to) {
    frames.forEach((frame, at) => {
      const share = (place) => Math.min(Math.max((place - starts[to]) / weights[to], 0), 1);
      const [left, right] = [share(starts[at]), share(starts[at] + weights[at])];
      frame.hidden = right <= left;
      Object.assign(frame.style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
    });
  }

  function move(event, at) {
    const all = [...frames.keys()].filter((one) => !frames[one].hidden);
    const level = all.filter((one) => depths[one] === depths[at]).sort((a, b) => starts[a] - starts[b]);
    const [heaviest] = all.filter((one) => parents[one] === at).sort((a, b) => weights[b] - weights[a]);
    const beside = (step) => level[level.indexOf(at) + step];
    const ways = { ArrowUp: heaviest, ArrowDown: parents[at], ArrowLeft: beside(-1), ArrowRight: beside(1), Escape: 0 };
    if (!(event.key in ways)) return;
    event.preventDefault();
    if (event.key === "Escape") zoom(0);
    frames[ways[event.key]]?.focus();
  }

  // A narrow frame is zoomed to, since its label would not fit.
  function show(at) {
    zoom(graph.clientWidth * weights[at] < 160 * weights[0] ? at : 0);
    frames[at].focus();
    frames[at].scrollIntoView({ block: "center" });
  }

  const found = () => [...frames.keys()].filter((at) => search.value && names[at].toLowerCase().includes(search.value.toLowerCase()));
  search.addEventListener("input", () => {
    const matches = new Set(found());
    frames.forEach((frame, at) => frame.classList.toggle("found", matches.has(at)));
    count.value = search.value && `${matches.size} found`;
  });
  search.addEventListener("keydown", (event) => {
    const [most] = found().sort((a, b) => changes[b] - changes[a]);
    if (event.key !== "Enter" || most === undefined) return;
    event.preventDefault();
    show(most);
  });
  const follow = (hash) => Object.entries(causes).forEach(([number, at]) => hash === `#${anchor}-${number}-frame` && graph.isConnected && show(at));
  addEventListener("click", ({ target }) => setTimeout(() => follow(target.hash)));
  setTimeout(() => follow(location.hash));
  zoom(0);
  const caption =
    (alone
      ? "Flame graph. Width is time, and each function stands on its caller. "
      : "Differential flame graph. Width is the time on both sides together; red and + grew, blue and - shrank. A cause is outlined. ") +
    "The arrow keys move, a click or Enter zooms, and Escape zooms out.";
  return [{ caption, content: [element("div", { class: "controls" }, search, count), graph, readout] }];
};
