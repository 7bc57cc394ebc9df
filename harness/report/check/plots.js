// The drawings of the page of `check`. They use the helpers of the matrix's plots.js.

// For each state of a layer: its tone, and what it means.
const LAYER_STATES = new Map(Object.entries({
  verified: ["right", "verified"],
  mismatch: ["wrong", "wrong values"],
  imprecise: ["wrong", "less precise than declared"],
  crash: ["caution", "the target crashes on it"],
  timeout: ["caution", "the target hangs on it"],
  refused: ["caution", "refused"],
  disputed: ["caution", "another reading of the specification"],
  fallback: ["cpu", "falls back"],
  compared: ["unsure", "only compared with the host"],
  unverified: ["unsure", "not verified"],
}));
const stateOf = (layer) => LAYER_STATES.get(layer.state) ?? ["unsure", layer.state];

// A figure without a size is null in the JSON: a NaN, or any error where none is allowed.
const sizeOf = (value) => value ?? Infinity;
const figureText = (value) => (value === 0 || (value >= 1e-3 && value < 1e5) ? String(value) : value.toExponential());

const PLOT = { left: 64, right: 16, beyond: 30, top: 48, bottom: 178, zero: 196, band: 212, height: 254 };

// The powers of ten that hold all the values. It spans at most twelve, and lower values sit at its end.
function logRange(values) {
  const logs = values.filter((value) => value > 0 && value < Infinity).map(Math.log10);
  const high = Math.ceil(logs.reduce((a, b) => Math.max(a, b), logs[0] ?? 0));
  const low = Math.floor(logs.reduce((a, b) => Math.min(a, b), high - 2));
  return { low: Math.max(low, high - 12), high };
}

// Draws the layers from `from` up to `to`. One path holds all the points of a tone, so that a model of
// thousands of nodes stays quick. It returns the drawing, and how to go between a layer and its x.
function layerPlot(check, { from, to, width, scale, range }) {
  const step = (width - PLOT.left - PLOT.right) / Math.max(1, to - from);
  const x = (index) => PLOT.left + (index - from + 0.5) * step;
  const y = (value) => {
    if (value === 0 || value === Infinity) return value ? PLOT.beyond : PLOT.zero;
    const place = Math.max(0, (Math.log10(value) - range.low) / (range.high - range.low));
    return PLOT.bottom - place * (PLOT.bottom - PLOT.top);
  };
  const label = (at, text) => shape("text", { x: PLOT.left - 6, y: at + 4, "text-anchor": "end" }, text);
  const rule = (at, style) => shape("path", { d: `M${PLOT.left} ${at}H${width - PLOT.right}`, class: style });

  const shapes = [rule(PLOT.beyond, "grid"), label(PLOT.beyond, "∞"), rule(PLOT.zero, "grid"), label(PLOT.zero, "exact")];
  const every = Math.ceil((range.high - range.low) / 7);
  for (let power = range.low; power <= range.high; ++power) {
    const isLimit = scale === "share" && power === 0;
    if (power % every === 0) shapes.push(rule(y(10 ** power), isLimit ? "dashed" : "grid"), label(y(10 ** power), isLimit ? "allowed" : `1e${power}`));
  }
  const round = 10 ** Math.floor(Math.log10(Math.max(1, 70 / step)));
  const apart = [1, 2, 5, 10].map((factor) => factor * round).find((count) => count * step >= 70);
  for (let number = Math.ceil((from + 1) / apart) * apart; number <= to; number += apart) {
    shapes.push(shape("text", { x: x(number - 1), y: PLOT.height - 4, "text-anchor": "middle" }, String(number)));
  }
  shapes.push(label(PLOT.band + 5, "verdict"), label(PLOT.height - 8, "node"));

  const paths = new Map();
  const draw = (style, tone, piece) => paths.set(`${style} ${tone}`, (paths.get(`${style} ${tone}`) ?? "") + piece);
  for (let index = from; index < to; ++index) {
    const layer = check.layers[index];
    const [tone] = stateOf(layer);
    // One node among thousands is narrower than a pixel, and must still be seen.
    const wide = Math.max(step > 8 ? step - 1 : step, tone === "right" && !layer.on_cpu ? 0 : 2);
    const box = (top, height) => `M${x(index) - wide / 2} ${top}h${wide}v${height}h${-wide}z`;
    draw("band", tone, box(PLOT.band, 10));
    if (layer.on_cpu) {
      draw("shade", "cpu", box(PLOT.beyond - 6, PLOT.band - PLOT.beyond + 6));
      draw("band", "cpu", box(PLOT.band + 13, 10));
    }
    if (!layer.error) continue;
    draw("points", tone === "cpu" ? "unsure" : tone, `M${x(index)} ${y(sizeOf(layer.error[scale]))}h0`);
    if (scale === "error" && layer.error.allowance) draw("allowances", "right", `M${x(index) - 3} ${y(layer.error.allowance)}h6`);
  }
  if (check.layers.some((layer) => layer.on_cpu)) shapes.push(label(PLOT.band + 18, "on CPU"));
  for (const tone of ["right", "unsure", "cpu", "caution", "wrong"]) {
    for (const style of ["shade", "band", "allowances", "points"]) {
      const d = paths.get(`${style} ${tone}`);
      const size = style === "points" ? { "stroke-width": step > 4 || tone === "wrong" ? 6 : 3 } : {};
      if (d) shapes.push(shape("path", { d, class: style, "data-tone": tone, ...size }));
    }
  }

  const first = check.first_wrong ?? -1;
  if (first >= from && first < to) {
    const isLate = x(first) > width - 140;
    shapes.push(
      shape("path", { d: `M${x(first)} 4V${PLOT.band}`, class: "first" }),
      shape("text", { x: x(first) + (isLate ? -5 : 5), y: 14, "text-anchor": isLate ? "end" : "start", class: "first" }, "first wrong layer"));
  }
  const cursor = shape("path", { class: "cursor" });
  return {
    drawing: shape("svg", { width, height: PLOT.height, "aria-hidden": "true" }, shapes, cursor),
    point: (index) => cursor.setAttribute("d", index >= from && index < to ? `M${x(index)} ${PLOT.beyond - 6}V${PLOT.band + 24}` : ""),
    // Where nodes are dense, a nearby one that has a finding is taken first.
    layerAt(offset) {
      const nearest = Math.min(to - 1, Math.max(from, from + Math.floor((offset - PLOT.left) / step)));
      for (let distance = 0; distance * step <= 5; ++distance) {
        const found = [nearest - distance, nearest + distance].find((index) => check.layers[index]?.finding !== undefined);
        if (found >= from && found < to) return found;
      }
      return nearest;
    },
  };
}

const LARGEST_LEVEL = 99;

function errorMap({ rows, columns, levels }, largest) {
  const count = (side) => Math.ceil(side.length / side.block);
  const [left, top, room] = [40, 18, 288];
  const [wide, high] = [columns, rows].map((side) => Math.min(36, room / count(side)));
  const [width, height] = [wide * count(columns), high * count(rows)];
  const span = (side, cell) => {
    const [first, last] = [cell * side.block, Math.min(side.length, (cell + 1) * side.block) - 1];
    return side.axis === null ? [] : [`axis ${side.axis} at ${first === last ? first : `${first} to ${last}`}`];
  };
  const cells = levels.flatMap((level, at) => {
    if (!level) return [];
    const [row, column] = [Math.floor(at / count(columns)), at % count(columns)];
    const hasSize = level <= LARGEST_LEVEL;
    const size = hasSize ? `off by up to ${((largest * level) / LARGEST_LEVEL).toPrecision(2)}` : "NaN, infinity or other bits";
    const fill = hasSize ? `color-mix(in oklab, var(--wrong) ${Number(level)}%, var(--cool))` : "var(--ink)";
    const box = { x: left + column * wide, y: top + row * high, width: wide, height: high };
    return [shape("rect", { ...box, class: "cell", style: `fill: ${fill}` }, shape("title", {}, [...span(rows, row), ...span(columns, column), size].join(", ")))];
  });
  const text = (x, y, anchor, number) => shape("text", { x, y, "text-anchor": anchor }, String(number));
  const ends = [
    rows.axis === null ? [] : [text(left - 4, top + 10, "end", 0), text(left - 4, top + height, "end", rows.length - 1)],
    columns.axis === null ? [] : [text(left, top - 5, "start", 0), text(left + width, top - 5, "end", columns.length - 1)]].flat();
  const axes = [[rows, "down"], [columns, "across"]].flatMap(([side, way]) => (side.axis === null ? [] : [`axis ${side.axis} ${way}`]));
  return figure(left + width + 2, top + height + 2, axes.join(", ") || "its only element",
    [shape("rect", { x: left, y: top, width, height, class: "paper" }), ...cells, ...ends]);
}
