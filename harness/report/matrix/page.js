const data = JSON.parse(document.getElementById("data").textContent);
const one = (selector) => document.querySelector(selector);
const number = (count) => count.toLocaleString("en");

// For each state: its sign, its tone, and what it means.
const STATES = {
  correct: ["✓", "good", "Its cases passed, and leaving the feature out would have changed their results."],
  "silently wrong": ["✗", "wrong", "Wrong values, shape or type, with no error."],
  crashes: ["!", "broken", "The backend's process died."],
  hangs: ["!", "broken", "The backend gave no answer in time."],
  imprecise: ["≈", "odd", "Right logic, in a coarser precision than declared."],
  disputed: ["?", "odd", "Another reading of an unclear part of the specification."],
  "falls back": ["↩", "declined", "It ran somewhere other than the device asked for."],
  refused: ["⊘", "declined", "A clean error for a valid model."],
  accepted: ["○", "none", "Taken by a target that computes nothing, so no value was judged."],
  untested: ["·", "none", "No passing case depended on it, and no finding is blamed on it."],
};

function titleOf(target) {
  return `${target.name} ${target.backend_version}${target.basis === "measured" ? "" : ` (${target.basis})`}`;
}

function copyable(title, text) {
  const block = element("pre", {}, text);
  const button = element("button", { type: "button" }, `Copy ${title}`);
  button.addEventListener("click", async () => {
    block.closest("details")?.setAttribute("open", "");
    getSelection().selectAllChildren(block);
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  });
  return [block, button];
}

function findingView(finding) {
  const view = element("article", {},
    element("h3", {}, `${(finding.ops ?? [finding.op]).join(", ")}: ${finding.cause}`),
    element("p", { class: "hint" }, `${finding.outcome}${finding.known ? ", known to the baseline" : ""}; seen ${number(finding.sightings ?? 1)} times; id ${finding.id}`),
    ...(finding.symptoms?.length ? [element("p", { class: "hint" }, `Also: ${finding.symptoms.join("; ")}`)] : []),
    element("h4", {}, "Smallest case"), copyable("the case line", finding.case),
    element("h4", {}, "What happens"), element("pre", {}, finding.evidence));
  if (finding.values?.length) {
    const row = (tag, cells) => element("tr", {}, cells.map((text) => element(tag, {}, text)));
    view.append(element("table", {}, row("th", ["Element", "Expected", "Actual", "Allowed error"]),
      finding.values.map((value) => row("td", [value.element, value.expected, value.actual, value.allowed ? value.allowed.toExponential(1) : "none"]))));
  }
  if (finding.picture) {
    view.append(element("h4", {}, "Where the error lies"), element("pre", {}, finding.picture.case),
      (finding.picture.kind === "time" ? errorOverTime : heatMap)(finding.picture));
  }
  if (finding.bug_report) {
    const [block, button] = copyable("the bug report", finding.bug_report);
    view.append(element("h4", {}, "Bug report"), element("details", {}, element("summary", {}, "Markdown for the backend's tracker"), block), button);
  }
  return view;
}

function open(row, column) {
  const cell = row.cells[column];
  one("#details-title").textContent = `${row.op} ${row.feature} on ${titleOf(data.targets[column])}`;
  const meaning = cell ? `${cell.state}: ${STATES[cell.state][2]}` : "This target's format has no such feature.";
  one("#details > div").replaceChildren(
    element("p", {}, meaning, cell?.passes ? ` ${number(cell.passes)} other cases with it passed.` : ""),
    ...(cell?.findings ?? []).map((place) => findingView(data.findings[place])));
  one("#details").showModal();
}

function cellView(row, column) {
  const cell = row.cells[column];
  const [sign, tone] = cell ? STATES[cell.state] : ["", "none"];
  const words = cell ? `${cell.state}${cell.passes ? " in part" : ""}${cell.count ? " " + number(cell.count) : ""}` : "n/a";
  const button = element("button", { type: "button", tabindex: -1, "data-tone": tone }, element("span", { "aria-hidden": true }, sign), " " + words);
  button.addEventListener("click", () => open(row, column));
  return element("td", {}, button);
}

function isWanted(row, columns) {
  const [op, state, search] = ["#op", "#state", "#search"].map((id) => one(id).value);
  const cells = columns.map((column) => row.cells[column]).filter((cell) => cell);
  const causes = cells.flatMap((cell) => cell.findings ?? []).map((place) => data.findings[place].cause);
  const words = [row.op, row.feature, ...causes].join(" ").toLowerCase();
  return (!op || row.op === op) && search.toLowerCase().split(" ").every((word) => words.includes(word)) &&
    cells.some((cell) => !state || cell.state === state || (state === "finding" && cell.findings));
}

function draw() {
  const theme = one("#theme").value || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  document.documentElement.className = theme;
  const columns = [...data.targets.keys()].filter((column) => ["", String(column)].includes(one("#target").value));
  const rows = data.rows.filter((row) => isWanted(row, columns));
  one("#matrix thead").replaceChildren(element("tr", {}, element("th", { scope: "col" }, "Feature"),
    columns.map((column) => data.targets[column]).map((target) => element("th", { scope: "col" }, target.name,
      element("small", {}, titleOf(target).slice(target.name.length)), element("small", {}, `${number(target.cases)} cases`)))));
  one("#matrix tbody").replaceChildren(...rows.map((row, k) => element("tr", row.op === rows[k - 1]?.op ? {} : { class: "first" },
    element("th", { scope: "row" }, element("b", {}, row.op), " " + row.feature), columns.map((column) => cellView(row, column)))));
  one("#matrix td button")?.setAttribute("tabindex", 0);
  one("#shown").textContent = `${rows.length} of ${data.rows.length} rows.`;
}

// The table is one stop for Tab, and arrow keys move inside it.
function move(event) {
  const cell = event.target.closest("td");
  const row = cell.parentElement;
  const next = {
    ArrowLeft: cell.previousElementSibling,
    ArrowRight: cell.nextElementSibling,
    ArrowUp: row.previousElementSibling?.cells[cell.cellIndex],
    ArrowDown: row.nextElementSibling?.cells[cell.cellIndex],
    Home: row.cells[1],
    End: row.lastElementChild,
  }[event.key]?.querySelector("button");
  if (!next) return;
  event.preventDefault();
  next.focus();
}

function start() {
  const cases = data.targets.reduce((sum, target) => sum + target.cases, 0);
  one("#summary").textContent = `Measured with opdiff ${data.opdiff}. Targets: ${data.targets.length}. Cases: ${number(cases)}. Findings: ${data.findings.length}.`;
  const warn = (target, what, list) => list.length && one("#warnings").append(element("li", {}, `${titleOf(target)}: ${what}: ${list.join(", ")}`));
  const offer = (id, text, value = text) => one(id).append(element("option", { value }, text));
  data.targets.forEach((target, column) => {
    offer("#target", titleOf(target), column);
    warn(target, "missing shards", target.missing_shards);
    warn(target, "unfinished shards", target.unfinished_shards);
    warn(target, "gone since the baseline", Object.values(target.gone));
  });
  new Set(data.rows.map((row) => row.op)).forEach((op) => offer("#op", op));
  Object.keys(STATES).forEach((state) => offer("#state", state));
  // A link may choose the view, as in report.html#op=lstm&state=refused.
  const asked = new URLSearchParams(location.hash.slice(1));
  for (const filter of one("#filters").elements) filter.value = asked.get(filter.id) ?? filter.value;
  one("#filters").addEventListener("input", draw);
  one("#filters").addEventListener("submit", (event) => event.preventDefault());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  one("#matrix tbody").addEventListener("keydown", move);
  one("#matrix tbody").addEventListener("focusin", (event) => {
    one("#matrix [tabindex='0']").tabIndex = -1;
    event.target.tabIndex = 0;
  });
  one("#history").hidden = data.history.length === 0;
  one("#history > div").append(...data.history.map(historyPlot));
  draw();
}

start();
