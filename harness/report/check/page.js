const { checks } = JSON.parse(document.getElementById("data").textContent);
const one = (selector) => document.querySelector(selector);
const number = (count) => count.toLocaleString("en");
const FEWEST_SHOWN = 12;

function errorText({ error }) {
  if (!error) return "";
  if (error.share === 0) return "equal to the reference";
  if (error.error === null) return "NaN or infinity in place of a number";
  if (error.share === null) return `off by ${figureText(error.error)}, where it must be exact`;
  return `off by ${figureText(error.error)}, where ${figureText(error.allowance)} is allowed (${figureText(error.share)}×)`;
}

function layerText(layer) {
  return [stateOf(layer)[1], layer.on_cpu && "ran on the CPU", layer.note, errorText(layer)].filter((part) => part).join("; ");
}

function mapsOf({ error }) {
  if (!error?.wrong) return [];
  const counts = element("p", {}, `${number(error.wrong)} of the ${number(error.elements)} elements of its ${error.tensor} are outside their bounds. The largest error for its allowance is at [${error.index}].`);
  if (!error.maps) return [counts, element("p", { class: "hint" }, "Only the first 100 wrong layers have a heat map.")];
  return [counts,
    element("div", { class: "maps" }, error.maps.map((map) => errorMap(map, error.largest))),
    element("p", { class: "hint" }, `A blank cell is within bounds. A stronger colour is a larger error, up to ${figureText(error.largest)}. Each cell shows its worst element over all other axes.`)];
}

function openLayer(check, index) {
  const layer = check.layers[index];
  const finding = check.findings[layer.finding];
  // Nodes that are wrong only together have their error at the last of them.
  const place = finding?.places.find((titles) => titles.includes(layer.node)) ?? [];
  const last = place.length > 1 ? check.layers.find((each) => each.node === place.at(-1)) : layer;
  one("#details-title").textContent = layer.node;
  one("#details > div").replaceChildren(element("div", {},
    element("p", {}, `On ${check.target}: ${layerText(layer)}.`),
    !layer.error && layer.state === "verified" && element("p", { class: "hint" }, "It has no error of its own, since it was judged together with the nodes after it."),
    finding && element("p", {}, element("b", {}, "Cause: "), finding.cause),
    place.length > 1 && element("p", {}, `It fails in a group of ${number(place.length)} nodes: ${place.slice(0, 8).join(", ")}${place.length > 8 ? ", …" : "."}`),
    mapsOf(last ?? layer),
    finding?.path && element("p", { class: "hint" }, `Its reproducer: ${finding.path}`)));
  one("#details").showModal();
}

// One target's part of the page, which keeps its own cursor and range of layers.
class Section {
  constructor(check) {
    this.check = check;
    this.from = 0;
    this.to = check.layers.length;
    this.selected = check.first_wrong ?? 0;
    this.status = element("p", { class: "status hint", role: "status" });
    this.area = element("div", { class: "plot", tabindex: 0, role: "application", "aria-label": `The layers on ${check.target}` });
    const offset = (event) => event.clientX - this.area.getBoundingClientRect().left;
    this.area.addEventListener("pointermove", (event) => this.describe(this.plot.layerAt(offset(event))));
    this.area.addEventListener("pointerleave", () => this.describe(this.selected));
    this.area.addEventListener("click", (event) => this.open(this.plot.layerAt(offset(event))));
    this.area.addEventListener("keydown", (event) => this.onKey(event));
    this.node = element("section", {},
      element("h2", {}, `${check.model} on ${check.target} ${check.backend_version}`),
      element("p", {}, element("b", {}, check.conclusion), check.cure && ` The option ${check.cure} cures it.`, this.cpuText()),
      check.summary.map((line) => element("p", { class: "summary" }, line)),
      this.to > 0 && [this.area, this.status],
      check.layers[check.first_wrong] && element("p", {}, this.button(check.first_wrong, `Heat map of the first wrong layer: ${check.layers[check.first_wrong].node}`)),
      element("ul", {}, check.findings.map((finding, index) => this.findingItem(finding, index))));
  }

  cpuText() {
    const count = this.check.layers.filter((layer) => layer.on_cpu).length;
    return count > 0 && ` The CPU ran ${number(count)} of ${number(this.to)} nodes.`;
  }

  button(index, text) {
    const button = element("button", { type: "button" }, text);
    button.addEventListener("click", () => this.open(index));
    return button;
  }

  findingItem(finding, index) {
    const first = this.check.layers.findIndex((layer) => layer.finding === index);
    const count = finding.places.length;
    return element("li", {}, element("b", {}, finding.outcome), `${finding.op === "graph" ? "" : ` in ${finding.op}`}: ${finding.cause} `,
      first >= 0 && this.button(first, count > 1 ? `The first of ${number(count)} places` : "Its place"));
  }

  onKey(event) {
    const moves = { ArrowLeft: this.selected - 1, ArrowRight: this.selected + 1, Home: 0, End: Infinity };
    if (event.key === "Enter") this.open(this.selected);
    else if (event.key in moves) select(this.check, Math.max(0, Math.min(this.check.layers.length - 1, moves[event.key])));
    else return;
    event.preventDefault();
  }

  open(index) {
    select(this.check, index);
    openLayer(this.check, index);
  }

  describe(index) {
    const layer = this.check.layers[index];
    this.plot.point(index);
    this.status.textContent = layer ? `${layer.node}: ${layerText(layer)}.` : "";
  }

  // Shows this many layers around the selected one.
  show(count) {
    const all = this.check.layers.length;
    const shown = Math.min(all, Math.max(FEWEST_SHOWN, Math.round(count)));
    this.from = Math.max(0, Math.min(all - shown, this.selected - Math.floor(shown / 2)));
    this.to = this.from + shown;
    this.draw();
  }

  draw() {
    const scale = one("#scale").value;
    this.plot = layerPlot(this.check, { from: this.from, to: this.to, width: Math.max(320, this.node.clientWidth), scale, range: RANGES[scale] });
    this.area.replaceChildren(this.plot.drawing);
    this.describe(this.selected);
  }
}

// All targets share their scale and, for one model, their cursor, so that they can be compared by eye.
const errors = checks.flatMap((check) => check.layers.flatMap((layer) => layer.error ?? []));
const RANGES = {
  share: logRange([0.1, 10, ...errors.map((error) => error.share)]),
  error: logRange(errors.flatMap((error) => [error.error, error.allowance])),
};
const sections = checks.map((check) => new Section(check));

function select(check, index) {
  for (const section of sections) {
    if (section.check.model !== check.model || section.check.layers[index]?.node !== check.layers[index].node) continue;
    section.selected = index;
    if (index < section.from || index >= section.to) section.show(section.to - section.from);
    section.describe(index);
  }
}

// Enter goes on to the next node that matches.
function find(skip) {
  const text = one("#search").value.toLowerCase();
  const found = new Set();
  for (const { check, selected } of sections) {
    if (!text || found.has(check.model)) continue;
    const matches = check.layers.flatMap((layer, index) => (layer.node.toLowerCase().includes(text) ? [index] : []));
    if (!matches.length) continue;
    select(check, matches.find((index) => index >= selected + skip) ?? matches[0]);
    found.add(check.model);
  }
  one("#search").setCustomValidity(text && !found.size ? "No node has such a name." : "");
}

function applyTheme() {
  const theme = one("#theme").value;
  document.documentElement.classList.toggle("dark", theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);
}

const drawAll = () => sections.forEach((section) => section.draw());
const zoom = (factor) => sections.forEach((section) => section.show((section.to - section.from) * factor));
const LEGEND = { right: "verified", wrong: "wrong or imprecise", caution: "refused, crashes, hangs or disputed", unsure: "not verified", cpu: "ran on the CPU" };
one("#legend").append(...Object.entries(LEGEND).map(([tone, text]) => element("li", { "data-tone": tone }, text)));
one("main").append(...sections.map((section) => section.node));
one("#zoom-in").addEventListener("click", () => zoom(1 / 3));
one("#zoom-out").addEventListener("click", () => zoom(3));
one("#search").addEventListener("input", () => find(0));
one("#filters").addEventListener("submit", (event) => {
  event.preventDefault();
  find(1);
});
one("#scale").addEventListener("change", drawAll);
one("#theme").addEventListener("change", applyTheme);
addEventListener("resize", drawAll);
applyTheme();
drawAll();
