"use strict";

// Children that are strings become text nodes, so nothing from the data is ever read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child));
  return node;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function figure(width, height, caption, shapes) {
  const size = { width, height, viewBox: `0 0 ${width} ${height}` };
  const drawing = shape("svg", { ...size, role: "img", "aria-label": caption }, shapes);
  return element("figure", {}, drawing, element("figcaption", {}, caption));
}

function heatMap(picture) {
  const rows = picture.wrong_by;
  const side = Math.min(28, Math.floor(448 / Math.max(rows.length, rows[0].length)));
  const largest = Math.max(...rows.flat().map((error) => error || 0));
  const shapes = rows.flatMap((row, y) => row.flatMap((error, x) => {
    const square = (inset) => ({ x: x * side + inset + 1, y: y * side + inset + 1, width: side - 2 * inset, height: side - 2 * inset });
    const frame = shape("rect", { ...square(0), class: "grid" });
    if (error === false) return [frame];
    const share = error && largest ? 0.3 + (0.7 * error) / largest : 1;
    const hint = `row ${picture.top + y}, column ${picture.left + x}: ${error ? "off by " + error.toPrecision(3) : "other bits"}`;
    return [frame, shape("rect", { ...square((side * (1 - share)) / 2), class: "heat" }, shape("title", {}, hint))];
  }));
  return figure(rows[0].length * side + 2, rows.length * side + 2,
    `${picture.output}, in rows along its last long axis, from row ${picture.top} and column ${picture.left}. ` +
    `An empty square is right; a fuller one is more wrong, by up to ${largest.toPrecision(3)}.`, shapes);
}

// `place` takes a value to 0..1. A line is {values, style}, and a mark {index, value, text}.
function chart(caption, { labels, ticks, place, lines, marks }) {
  const x = (index) => 70 + (labels.length > 1 ? (index * 370) / (labels.length - 1) : 185);
  const y = (value) => 170 - 150 * place(value);
  const every = Math.ceil(labels.length / 6);
  const shapes = ticks.flatMap(([value, text]) => [
    shape("path", { d: `M64 ${y(value)}H450`, class: "grid" }),
    shape("text", { x: 60, y: y(value) + 4, "text-anchor": "end" }, text)]);
  labels.forEach((label, index) => {
    if (index % every === 0) shapes.push(shape("text", { x: x(index), y: 190, "text-anchor": "middle" }, label.slice(0, 11)));
  });
  for (const { values, style } of lines) {
    const points = values.flatMap((value, index) => (Number.isFinite(value) ? [[x(index), y(value), index]] : []));
    shapes.push(shape("polyline", { points: points.map(([a, b]) => `${a},${b}`).join(" "), class: style }));
    if (style === "line") shapes.push(...points.map(([cx, cy, index]) => shape("circle", { cx, cy, r: 2.5, class: "dot" }, shape("title", {}, labels[index]))));
  }
  shapes.push(...marks.map(({ index, value, text }) => shape("text", { x: x(index), y: y(value) - 6, "text-anchor": "middle", class: "mark" }, text)));
  return figure(480, 200, caption, shapes);
}

function errorOverTime({ error, bound, output }) {
  const logs = [...error, ...bound].filter((value) => value > 0).map(Math.log10);
  const high = Math.ceil(logs.length ? Math.max(...logs) : 0);
  const low = Math.min(high - 1, Math.max(high - 12, Math.floor(Math.min(...logs))));
  const ticks = [];
  for (let power = high; power >= low; power -= Math.ceil((high - low) / 6)) ticks.push([10 ** power, `1e${power}`]);
  const isPast = (value, index) => value === null || (bound[index] !== null && value > bound[index]);
  return chart(`${output}, step by step: the error (solid) against its bound (dashed). × marks a step past the bound.`, {
    labels: error.map((_, step) => `t=${step}`),
    ticks,
    place: (value) => Math.max(0, (Math.log10(value) - low) / (high - low)),
    lines: [{ values: bound, style: "dashed" }, { values: error, style: "line" }],
    marks: error.flatMap((value, index) => (isPast(value, index) ? [{ index, value: value ?? 10 ** high, text: "×" }] : [])),
  });
}

function timeText(seconds) {
  const [scale, unit] = seconds >= 1 ? [1, "s"] : seconds >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

function historyPlot({ points, changes, ...series }) {
  // Ratios to a control do not drift, so they are plotted if every timed run has the same one.
  const controls = new Set(points.filter((point) => !point.flagged).map((point) => point.control));
  const [control] = controls.size === 1 ? controls : [];
  const times = (metric) => points.map((point) => (point.flagged ? NaN : (control ? point.to_control : point)?.[metric]));
  const top = Math.max(1e-9, ...[...times("median"), ...times("p95")].filter(Number.isFinite));
  const steps = changes.filter((change) => change.metric === "median");
  const marks = points.flatMap((point, index) => {
    const step = steps.find((change) => change.label === point.label);
    if (point.flagged) return [{ index, value: 0, text: "×" }];
    return step ? [{ index, value: times("median")[index], text: step.ratio > 1 ? "▲" : "▼" }] : [];
  });
  const notes = [
    ...steps.map((step) => `${step.ratio > 1 ? "▲ slower" : "▼ faster"} at ${step.label} (${step.ratio.toFixed(2)}×).`),
    ...points.filter((point) => point.flagged).map((point) => `× ${point.outcome} at ${point.label}.`)];
  return chart(`${series.case} on ${series.target}, ${series.machine}: median (solid) and p95 (dashed)${control ? `, over those of ${control}` : ""}. ${notes.join(" ")}`, {
    labels: points.map((point) => point.label),
    ticks: [0, top / 2, top].map((value) => [value, control ? `${value.toFixed(2)}×` : timeText(value)]),
    place: (value) => value / top,
    lines: [{ values: times("p95"), style: "dashed" }, { values: times("median"), style: "line" }],
    marks,
  });
}
