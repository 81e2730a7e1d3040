// The chart of all topics, that of one topic, and sparklines.

const MARGIN = { left: 50, right: 16, top: 14, bottom: 24 };
const MARKS_SHOWN = 80;
const TIME_STEPS = [
  ...[1, 5, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 7, 14].map((days) => days * DAY),
];

const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);
const tenths = (value) => Math.round(10 * value) / 10;
const pointsOf = (xs, ys) => xs.map((x, at) => [tenths(x), tenths(ys[at])]);
const straight = (points) => points.join("L");
// Rounds the corners between the middles of the segments. Bands that do not cross still do not.
const rounded = (points) =>
  points.map(([x, y], at) => {
    const [nextX, nextY] = points[at + 1] ?? [x, y];
    return `${x},${y}${at ? " " : "L"}${tenths((x + nextX) / 2)},${tenths((y + nextY) / 2)}`;
  }).join("Q");
const between = (join, xs, tops, bottoms) => `M${join(pointsOf(xs, tops))}L${join(pointsOf(xs, bottoms).reverse())}Z`;
const measured = (value) => (choices.measure === "share" ? percent(value) : brief(value));

// Adds points where moments lie far apart, so that rounding stays close to the data and names find their places.
const filledIn = (xs, values) =>
  values.flatMap((value, at) => {
    const count = Math.max(1, Math.round(((xs[at + 1] ?? 0) - xs[at]) / 20));
    return count === 1 ? value : Array.from({ length: count }, (_, step) => value + ((values[at + 1] - value) * step) / count);
  });

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 2.5, 5, 10].find((factor) => power * factor >= least * 0.999);
}

function multiples(step, low, high, shift = 0) {
  const first = Math.ceil((low - shift) / step);
  const count = Math.floor((high - shift) / step + 1e-9) - first + 1;
  return Array.from({ length: count }, (_, at) => (first + at) * step + shift);
}

function ticksAlong(view, count) {
  const [low, high] = [view.xs[0], view.xs.at(-1)];
  const least = Math.max(1, (high - low) / count);
  if (!view.timed) return multiples(roundStep(least), low, high).map((posts) => [posts, `${whole(posts)} posts`]);
  const step = TIME_STEPS.find((one) => one >= least);
  if (!step) {
    const months = [1, 2, 3, 6].find((one) => one * 30 * DAY >= least) ?? 12 * Math.ceil(least / (365 * DAY));
    const monthOf = (time) => 12 * new Date(time).getFullYear() + new Date(time).getMonth();
    const starts = multiples(months, monthOf(low) + 1, monthOf(high)).map((month) => new Date(2000, month - 12 * 2000).getTime());
    return starts.map((time) => [time, toMonth(time)]);
  }
  const format = step < MINUTE ? toSecond : step >= DAY ? toDay : high - low > DAY ? dayAndMinute : toMinute;
  return multiples(step, low, high, new Date(high).getTimezoneOffset() * MINUTE).map((time) => [time, format(time)]);
}

function frameOf(element, view, highest, rules) {
  const { width, height } = element.getBoundingClientRect();
  const step = roundStep((highest || 1) / rules);
  const top = Math.ceil((highest || 1) / step - 1e-9) * step;
  const x = scale(view.xs[0], view.xs.at(-1), MARGIN.left, width - MARGIN.right);
  const y = scale(0, top, height - MARGIN.bottom, MARGIN.top);
  const axes = [
    ...multiples(step, 0, top).flatMap((value) => [
      svg("line", { class: "rule", x1: MARGIN.left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
      svg("text", { x: MARGIN.left - 7, y: y(value) + 4, "text-anchor": "end" }, measured(value)),
    ]),
    ...ticksAlong(view, Math.max(1, width / (view.timed && view.xs.at(-1) - view.xs[0] < DAY ? 80 : 105)))
      .filter(([place, words]) => x(place) + 3 * words.length < width)
      .map(([place, words]) => svg("text", { x: x(place), y: height - 7, "text-anchor": "middle" }, words)),
  ];
  return { x, y, axes, xs: view.xs.map(x) };
}

function marksOf(view, frame, events) {
  const inRange = (time) => view.timed && time >= view.xs[0] && time <= view.xs.at(-1);
  return events.filter((event) => inRange(Date.parse(event.time))).slice(0, MARKS_SHOWN).map((event) =>
    svg(
      "path",
      { class: `mark ${event.type}`, d: `M${frame.x(Date.parse(event.time)) - 5},3h10l-5,8z`, "data-topic": event.topic ?? "" },
      svg("title", {}, `${event.type}: ${event.label ?? "the whole stream"}`),
    ),
  );
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `650 12.5px ${getComputedStyle(document.body).fontFamily}`;

// Writes a band's name where the band has most room for it, with fewer words if need be.
function nameOnBand(name, xs, tops, bottoms) {
  for (const words = name.split(" ").slice(0, 6); words.length; words.pop()) {
    const text = words.join(" ").replace(/[,· ]+$/, "");
    const half = ruler.measureText(text).width / 2 + 5;
    let best = { room: 15 };
    for (let from = 0, to = 0; xs[from] + 2 * half <= xs.at(-1); from++) {
      if (bottoms[from] - tops[from] <= best.room) continue;
      while (xs[to] < xs[from] + 2 * half) to++;
      const [top, bottom] = [Math.max(...tops.slice(from, to + 1)), Math.min(...bottoms.slice(from, to + 1))];
      if (bottom - top > best.room) best = { room: bottom - top, x: (xs[from] + xs[to]) / 2, y: (top + bottom) / 2 };
    }
    if (best.x) return svg("text", { class: "name", x: best.x, y: best.y }, text);
  }
}

function drawOverview(view) {
  const chart = byId("chart");
  if (view.xs.length < 2) {
    return update(chart, svg("text", { x: "50%", y: "45%", "text-anchor": "middle" }, "The chart begins with the second snapshot."));
  }
  let sums = view.xs.map(() => 0);
  const layers = view.leaders.map((course) => {
    const [values, below] = [view.valuesOf(course.topic), sums];
    sums = sums.map((sum, at) => sum + values[at]);
    return { course, values, below, above: sums };
  });
  // The axis ends with the leaders, since in raw chatter they are a small part of the whole.
  const totals = view.totals();
  const frame = frameOf(chart, view, Math.min(Math.max(...sums), Math.max(...totals)), 4);
  const bands = layers.map(({ course, below, above }) => {
    const tops = above.map((sum, at) => frame.y(Math.min(sum, totals[at])));
    const outline = [frame.xs, tops, below.map(frame.y)].map((values) => filledIn(frame.xs, values));
    const band = { class: "band", "data-topic": course.topic, d: between(rounded, ...outline), tint: colours.get(course.topic) };
    return [svg("path", band), nameOnBand(view.labelOf(course.topic), ...outline)];
  });
  const marks = marksOf(view, frame, view.events.filter((event) => ["burst", "drift"].includes(event.type)));
  const cursor = svg("line", { class: "cursor", y1: MARGIN.top, y2: frame.y(0), visibility: "hidden" });
  update(chart, frame.axes, bands.map(([band]) => band), bands.map(([, name]) => name), marks, cursor);
  chart.onpointermove = chart.onpointerleave = (event) => {
    pointerX = event.type === "pointermove" ? event.clientX - chart.getBoundingClientRect().left : null;
    drawTip(view, frame, layers);
  };
  drawTip(view, frame, layers);
}

let pointerX = null;

function drawTip(view, frame, layers) {
  const [tip, cursor] = [byId("tip"), byId("chart").lastElementChild];
  tip.hidden = pointerX === null;
  cursor.setAttribute("visibility", tip.hidden ? "hidden" : "visible");
  if (tip.hidden) return;
  const distances = frame.xs.map((x) => Math.abs(x - pointerX));
  const at = distances.indexOf(Math.min(...distances));
  for (const end of ["x1", "x2"]) cursor.setAttribute(end, frame.xs[at]);
  tip.style.left = `${frame.xs[at] + (frame.xs[at] > 300 ? -262 : 12)}px`;
  const present = layers.filter(({ values }) => values[at]).sort((a, b) => b.values[at] - a.values[at]);
  update(
    tip,
    html("small", {}, view.timed ? inFull(view.xs[at]) : `after ${whole(view.xs[at])} posts`),
    present.slice(0, 8).map(({ course, values }) =>
      html("div", {},
        html("i", { class: "dot", tint: colours.get(course.topic) }),
        userText("span", view.labelOf(course.topic)),
        html("b", {}, measured(values[at]))),
    ),
  );
}

const curve = (xs, ys, floor) => [
  svg("path", { class: "area", d: between(straight, xs, ys, xs.map(() => floor)) }),
  svg("path", { class: "edge", d: `M${straight(pointsOf(xs, ys))}` }),
];

function drawCourse(view, topic) {
  const chart = byId("course");
  chart.parentElement.hidden = view.xs.length < 2 || !view.courses.has(topic);
  if (chart.parentElement.hidden) return update(chart);
  const values = view.valuesOf(topic);
  const frame = frameOf(chart, view, Math.max(...values), 3);
  const events = view.events.filter((event) => event.topic === topic && ["born", "burst"].includes(event.type));
  update(chart, frame.axes, curve(frame.xs, values.map(frame.y), frame.y(0)), marksOf(view, frame, events));
}

function sparkline(view, topic) {
  const values = view.valuesOf(topic);
  const xs = view.xs.map(scale(view.xs[0], view.xs.at(-1), 0, 96));
  const drawing = values.length > 1 && curve(xs, values.map(scale(0, Math.max(...values), 27, 1)), 27);
  return svg("svg", { viewBox: "0 0 96 28", preserveAspectRatio: "none", "aria-hidden": true }, drawing);
}
