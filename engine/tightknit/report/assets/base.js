"use strict";
// Names reach the page only as text nodes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const COLOURS = 8;

function fill(element, classes, children) {
  if (classes.length) element.setAttribute("class", classes.join(" "));
  for (const child of children.flat(Infinity)) {
    if (child?.constructor === Object) {
      for (const [name, value] of Object.entries(child)) element.setAttribute(name, value);
    } else if (child || child === 0) element.append(child);
  }
  return element;
}

// html("a.group", {href}, "text"): plain objects are attributes, and all else children.
function html(name, ...children) {
  const [element, ...classes] = name.split(".");
  return fill(document.createElement(element), classes, children);
}

function svg(name, ...children) {
  const [element, ...classes] = name.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", element), classes, children);
}

const picture = (width, height, label, ...children) =>
  svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    children,
  );
const byId = (id) => document.getElementById(id);
const range = (count) => Array.from({ length: count }, (_, at) => at);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const colour = (place) => `c${Math.min(place, COLOURS)}`;
const isTinted = (place) => place < (data.map?.groups.length ?? 0);
const whole = (value) => Math.round(value).toLocaleString("en-US");
const figure = (value) =>
  Math.abs(value) >= 100 ? whole(value) : String(+value.toPrecision(value >= 1 ? 3 : 2));
const percent = (share) => `${share >= 1 ? 100 : Math.min(99, +(100 * share).toPrecision(2))}%`;
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const segment = (from, to) =>
  `M${from[0].toFixed(1)} ${from[1].toFixed(1)}L${to[0].toFixed(1)} ${to[1].toFixed(1)}`;
const bar = (share) => html("span.bar", html("i", { style: `width:${100 * Math.min(1, share)}%` }));

function clip(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `11px ${getComputedStyle(document.body).fontFamily}`;
const widthOf = (text) => ruler.measureText(text).width;
const widest = (texts) => Math.max(0, ...texts.map(widthOf));

const tip = document.body.appendChild(html("div", { id: "tip", hidden: "" }));

// `describe` takes the pointer's place in the element, as shares of its width and height.
function explain(element, describe) {
  const show = (event) => {
    const box = element.getBoundingClientRect();
    const within = (share) => Math.max(0, Math.min(0.999999, share));
    tip.textContent = describe(
      within((event.clientX - box.left) / box.width),
      within((event.clientY - box.top) / box.height),
    );
    tip.hidden = false;
    tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.max(4, event.clientY - tip.offsetHeight - 10)}px`;
  };
  element.addEventListener("pointermove", show);
  element.addEventListener("pointerdown", show);
  element.addEventListener("pointerleave", (event) => (tip.hidden = event.pointerType === "mouse"));
  return element;
}
addEventListener("scroll", () => (tip.hidden = true));

// Pictures are drawn at the width that they get, so that their text keeps its size.
const painters = new Map();
const resizing = new ResizeObserver((entries) =>
  requestAnimationFrame(() => entries.forEach(({ target }) => repaint(target, false))),
);

function repaint(holder, always) {
  const painter = painters.get(holder);
  if (!holder.clientWidth || (painter.width === holder.clientWidth && !always)) return;
  painter.width = holder.clientWidth;
  holder.replaceChildren(...[painter.draw(painter.width)].flat().filter(Boolean));
}

function paint(holder, draw) {
  painters.set(holder, { draw });
  resizing.observe(holder);
  repaint(holder, true);
  return holder;
}
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
  painters.forEach((_, holder) => repaint(holder, true)),
);

// One pixel for each cell, in the colour of a CSS variable, as opaque as `level` says.
function raster(rows, columns, variable, level, box) {
  const canvas = html("canvas", { width: columns, height: rows });
  const context = canvas.getContext("2d");
  context.fillStyle = getComputedStyle(document.body).getPropertyValue(variable);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      context.globalAlpha = level(row, column);
      if (context.globalAlpha) context.fillRect(column, row, 1, 1);
    }
  }
  return svg("image", { href: canvas.toDataURL(), preserveAspectRatio: "none", ...box });
}
