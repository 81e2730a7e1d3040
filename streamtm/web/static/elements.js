// Making elements and wording numbers. Strings only ever become text nodes.

const byId = (id) => document.getElementById(id);

function filled(element, { tint, onclick, ...attributes }, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (tint) element.style.setProperty("--tint", tint);
  if (onclick) element.onclick = onclick;
  element.append(...children.flat().filter(Boolean));
  return element;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const userText = (tag, text, attributes = {}) =>
  html(tag, { ...attributes, class: `text ${attributes.class ?? ""}`, dir: "auto" }, text);

// Leaves alone what has not changed, so that focus, a click under way and selected text outlive an update.
// An element's onclick must therefore depend on nothing but what its attributes and text show.
function update(parent, ...children) {
  const present = [...parent.children];
  const wanted = children.flat().filter(Boolean).map((child, at) => (present[at]?.isEqualNode(child) ? present[at] : child));
  const kept = new Set(wanted);
  for (const child of present) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

const figures = (pairs) =>
  pairs.filter(([, value]) => value).map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value)));

const numberFormat = (options) => new Intl.NumberFormat("en", options).format;
const whole = numberFormat({ maximumFractionDigits: 0 });
const brief = numberFormat({ notation: "compact" });
const percent = numberFormat({ style: "percent", maximumSignificantDigits: 2 });

const timeFormat = (options) => new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options }).format;
const toSecond = timeFormat({ timeStyle: "medium" });
const toMinute = timeFormat({ timeStyle: "short" });
const toDay = timeFormat({ dateStyle: "medium" });
const toMonth = timeFormat({ month: "short", year: "numeric" });
const dayAndMinute = timeFormat({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
const inFull = timeFormat({ dateStyle: "medium", timeStyle: "short" });

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

// As short as it can be beside the time of the newest post.
function when(time, newest) {
  if (!time) return "";
  const age = Math.abs(Date.parse(newest ?? time) - Date.parse(time));
  return (age < DAY ? toMinute : age < 30 * DAY ? dayAndMinute : toDay)(Date.parse(time));
}
