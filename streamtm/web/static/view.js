// The server's view, and what follows from it and from the reader's choices.

const WHOLE = 10_000; // the unit of shares, as in history.py
const COLOURS = [
  "#5aa9f0", "#f5a65b", "#4cc9a4", "#ef7f9b", "#a991f2", "#e9cf5f",
  "#5fcfe0", "#9ccc65", "#f08a6c", "#d98fdc", "#8fa6d9", "#86e3a3",
  "#a5d2fa", "#fbd0a0", "#c9a887", "#f7b9c8", "#cfc2fa", "#c5cf7a", "#6fb5b0", "#d9a441",
];
const LEADING_NOW = 5; // of the charted topics; the others lead over the whole range
const RANGES = { "10 min": 10 * MINUTE, hour: HOUR, day: DAY, week: 7 * DAY, all: Infinity };
const NO_SNAPSHOT = { time: null, posts: 0, window: 0, topics: [], topics_left_out: 0 };

const choices = { topic: null, search: "", order: "size", measure: "share", range: "all", kind: "all" };
const colours = new Map();

const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const nameOf = (topic) => topic.label || `topic ${topic.topic}`;
const firstSeen = (topic) => Date.parse(topic.first_seen) || Number(topic.topic.split("-").at(-1)) || 0;

const ORDERS = {
  size: (topic) => topic.size,
  // The share that it has gained, so that a step from one post to three does not lead the list.
  growth: (topic) => (topic.trend > 0 ? topic.share - topic.share / topic.trend : -1),
  newest: firstSeen,
};

class View {
  constructor({ source, status, snapshot, moments, courses, events }) {
    Object.assign(this, { source, status, moments, snapshot: snapshot ?? NO_SNAPSHOT });
    this.events = events.sort((a, b) => b.number - a.number);
    this.courses = new Map(courses.map((course) => [course.topic, course]));
    this.topics = new Map(this.snapshot.topics.map((topic) => [topic.topic, topic]));
    this.successors = new Map(events.filter((event) => event.into).map((event) => [event.topic, event.into]));
    for (const topic of this.snapshot.topics) topic.aliases.forEach((alias) => this.successors.set(alias, topic.topic));
    this.placeMoments();
  }

  // By time, unless the posts have none or do not come in its order.
  placeMoments() {
    const times = this.moments.map((moment) => (moment.time ? Date.parse(moment.time) : -Infinity));
    let latest = times.find(Number.isFinite);
    const rising = times.map((time) => (latest = Math.max(latest, time)));
    const span = rising.at(-1) - rising[0];
    this.timed = span > 0 && times.filter((time, at) => rising[at] - time > span / 20).length <= times.length / 10;
    this.places = this.timed ? rising : this.moments.map((moment) => moment.posts);
    const worthShowing = (length) => this.timed && length < span && rising.at(-4) >= rising.at(-1) - length;
    this.ranges = Object.keys(RANGES).filter((range) => range === "all" || worthShowing(RANGES[range]));
    this.measures = this.timed && this.moments.at(-1).rate ? ["share", "posts a minute"] : ["share"];
  }

  // The moments in the chosen range, and the topics that lead in it.
  focus() {
    if (!this.ranges.includes(choices.range)) choices.range = "all";
    if (!this.measures.includes(choices.measure)) choices.measure = "share";
    const start = this.places.at(-1) - RANGES[choices.range];
    this.first = Math.max(0, this.places.findLastIndex((place) => place <= start));
    this.xs = this.places.slice(this.first);
    const widths = this.xs.map((x, at) => (this.xs[at + 1] ?? x) - (this.xs[at - 1] ?? x) || 1);
    const weight = ({ topic, shares }) => {
      let area = 0;
      for (let back = Math.min(shares.length, widths.length); back > 0; back--) {
        area += shares[shares.length - back] * widths[widths.length - back];
      }
      return colours.has(topic) ? 1.2 * area : area; // so that near equals do not take turns
    };
    const ranked = [...this.courses.values()].map((course) => [weight(course), course.topic]).sort((a, b) => b[0] - a[0]);
    const busiest = this.snapshot.topics.filter(({ share }) => share).sort((a, b) => b.share - a.share).slice(0, LEADING_NOW);
    const candidates = [...busiest.map(({ topic }) => topic), ...ranked.filter(([area]) => area).map(([, topic]) => topic)];
    const leaders = [...new Set(candidates)].slice(0, COLOURS.length);
    for (const topic of colours.keys()) if (!leaders.includes(topic)) colours.delete(topic);
    const free = COLOURS.filter((colour) => ![...colours.values()].includes(colour));
    this.leaders = [...this.courses.values()].filter((course) => leaders.includes(course.topic));
    for (const { topic } of this.leaders) if (!colours.has(topic)) colours.set(topic, free.shift());
  }

  // What all topics add up to, at each moment in the range.
  totals() {
    return this.moments.slice(this.first).map((moment) => (choices.measure === "share" ? 1 : (moment.rate ?? 0)));
  }

  valuesOf(topic) {
    const shares = this.courses.get(topic)?.shares ?? [];
    return this.totals().map((total, at) => (total * (shares[shares.length - this.xs.length + at] ?? 0)) / WHOLE);
  }

  // The topic that an id has become through merges.
  current(id) {
    for (let steps = this.successors.size; steps && !this.topics.has(id) && this.successors.has(id); steps--) {
      id = this.successors.get(id);
    }
    return id;
  }

  labelOf(id) {
    const label = this.topics.get(id)?.label || this.courses.get(id)?.label;
    return nameOf({ topic: id, label: label || this.events.find((event) => event.topic === id)?.label });
  }

  // The chosen topics, in the chosen order.
  ranked() {
    const terms = folded(choices.search).split(/\s+/).filter(Boolean);
    const matching = this.snapshot.topics.filter((topic) => terms.every((term) => this.textOf(topic).includes(term)));
    const score = ORDERS[choices.order];
    return matching.map((topic) => [score(topic), topic]).sort((a, b) => b[0] - a[0]).map(([, topic]) => topic);
  }

  textOf(topic) {
    const held = (keyword) => keyword.topics.some((holder) => holder.topic === topic.topic);
    return (topic.text ??= folded(
      [
        topic.topic, topic.label, ...topic.aliases,
        ...topic.words.map(({ word }) => word),
        ...topic.examples.map(({ text }) => text),
        ...(this.snapshot.watchlist ?? []).filter(held).map(({ keyword }) => keyword),
      ].join(" "),
    ));
  }

  // "burst" or "born", if that happened to the topic in the last twentieth of the history.
  newsOf(topic) {
    const since = this.places.at(-1) - Math.min(HOUR, (this.places.at(-1) - this.places[0]) / 20);
    this.news ??= this.timed ? this.events.filter((event) => Date.parse(event.time) >= since) : [];
    return ["burst", "born"].find((type) => this.news.some((event) => event.type === type && event.topic === topic));
  }
}
