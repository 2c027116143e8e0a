"use strict";
// Draws the data of page.py. Strings go in through append() or fillText(), so they stay text.

const KINDS = {
  busy: ["#2a9d6f", "busy"],
  transfer: ["#3f7fd0", "waits for its transfers"],
  buffer: ["#f0a830", "waits for a buffer"],
  wait: ["#e8cdb0", "waits for another"],
  idle: ["#eceeef", "idle"],
  zone: ["#8e6bbf", "zone"],
  other: ["#b9bec3", "other"],
};
const LOADS = [
  ["#8c102c", "fullest bank"],
  ["#f0a830", "mean bank"],
  ["#3f7fd0", "fullest link, NoC 0"],
  ["#2a9d6f", "NoC 1"],
];
const HEAT = [[255, 244, 214], [253, 190, 92], [232, 98, 43], [140, 16, 44]];
const TORUS = { width: 17, height: 12, step: 32, margin: 30 };

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child));
  return node;
}
const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const tip = (text) => svg("title", {}, text);
const label = (x, y, text, anchor = "middle") => svg("text", { x, y, "text-anchor": anchor }, text);
const note = (...children) => html("p", { class: "note" }, children);
const section = (id, title, ...children) => html("section", { id }, html("h2", {}, title), children);
const row = (...children) => html("div", { class: "row" }, children);
const swatch = (kind) => html("span", { class: "swatch", style: `background:${KINDS[kind][0]}` });
const percent = (share) => `${(100 * Math.min(share, 1)).toFixed(share < 0.1 ? 1 : 0)}%`;
const figure = (value) => String(Number(value.toPrecision(3)));
const described = (cause) => cause.title + (cause.place ? ` at ${cause.place}` : "");

const link = (text, click) => html("button", click ? { class: "name", click } : { class: "name" }, text);
const microseconds = (run, cycles) => `${(cycles / run.cyclesPerMicrosecond).toFixed(2)} µs`;

function choose(nodes, ...chosen) {
  for (const node of nodes) node.classList.toggle("chosen", chosen.includes(node));
}

function heat(share) {
  const at = Math.min(share, 0.9999) * (HEAT.length - 1);
  const [low, high] = HEAT.slice(Math.floor(at));
  return `rgb(${low.map((value, i) => Math.round(value + (high[i] - value) * (at % 1)))})`;
}

function heatLegend(text) {
  const style = `background:linear-gradient(90deg,${HEAT.map((colour) => `rgb(${colour})`)})`;
  return note("0", html("span", { class: "scale", style }), `100%. ${text}`);
}

function kindLegend(kinds) {
  const used = Object.keys(KINDS).filter((kind) => kinds.includes(kind));
  const entries = used.map((kind) => html("span", {}, swatch(kind), KINDS[kind][1]));
  return html("p", { class: "note legend" }, entries);
}

// The grid

/** For each core, the share of the run for which its most occupied CPU or pipe is at work. */
function coreLoads(run) {
  const loads = new Map();
  for (const { core, name, own } of run.tracks) {
    if (own / run.end >= (loads.get(core)?.share ?? 0)) {
      loads.set(core, { name, share: own / run.end });
    }
  }
  return loads;
}

function coreBox(core, load, x, y, size, showCore) {
  const box = { x: x - size / 2, y: y - size / 2, width: size, height: size, rx: 3 };
  if (!load) return svg("rect", { ...box, fill: "#fff", stroke: "#ddd" }, tip(`core ${core}`));
  return svg(
    "rect",
    { ...box, class: "core", "data-core": core, fill: heat(load.share), stroke: "#0003", click: () => showCore(core) },
    tip(`core ${core}: ${load.name} is at work for ${percent(load.share)} of the run`),
  );
}

function nocMap(run, noc, number, showCore) {
  const { width, height, step, margin } = TORUS;
  const at = (coordinate) => margin + coordinate * step;
  const map = svg("svg", { viewBox: `0 0 ${at(width - 1) + margin} ${at(height - 1) + margin}` });
  const forwards = number === 0 ? 1 : -1;
  for (let x = 0; x < width; x++) map.append(label(at(x), 9, String(x)));
  for (let y = 0; y < height; y++) map.append(label(6, at(y) + 4, String(y)));

  for (const [x, y, way, busy] of [...noc.links].sort((a, b) => a[3] - b[3])) {
    const share = Math.min(busy / noc.active, 1);
    const [dx, dy] = [[forwards, 0], [0, forwards], [0, 0]][way];
    const wraps = x + dx < 0 || x + dx >= width || y + dy < 0 || y + dy >= height;
    const reach = wraps ? 0.5 : 1;
    const ends = way === 2 ? { x2: at(x) + 10, y2: at(y) + 10 }
      : { x2: at(x + dx * reach), y2: at(y + dy * reach) };
    const name = ["along the row from", "along the column from", "into"][way];
    map.append(svg(
      "line",
      { class: "link", x1: at(x), y1: at(y), ...ends, stroke: heat(share),
        "stroke-width": 1.5 + 8 * share },
      tip(`link ${name} (${x}, ${y}): ${percent(share)} full`),
    ));
  }
  const loads = coreLoads(run);
  run.places.forEach(([x, y], core) =>
    map.append(coreBox(core, loads.get(core), at(x), at(y), 13, showCore)));
  noc.banks.forEach(([x, y, bytes, busy], bank) => {
    const share = busy / Math.max(noc.active, 1);
    const name = label(at(x), at(y) + 4, `D${bank}`);
    name.style.fill = share > 0.55 ? "#fff" : "#000";
    map.append(svg(
      "g",
      { class: "bank" },
      tip(`DRAM bank ${bank}: ${figure(bytes / 1e6)} MB, ${percent(share)} busy`),
      svg("circle", { cx: at(x), cy: at(y), r: 11, fill: heat(share), stroke: "#333" }),
      name,
    ));
  });
  const routes = ["along the row, rightwards, then down", "up the column, then leftwards"];
  return section(`noc${number}`, `NoC ${number}: ${routes[number]}`, html("p", {}, noc.text), map,
    heatLegend("Lines are links, circles DRAM banks, squares cores (click one)."));
}

function coreMap(run, showCore) {
  const [columns, step] = [24, 50];
  const loads = coreLoads(run);
  const map = svg("svg", { viewBox: `0 0 ${columns * step} ${step + 12}` });
  for (const [core, load] of loads) {
    const x = (core + 0.5) * step;
    map.append(coreBox(core, load, x, step / 2, 42, showCore), label(x, step + 9, String(core)));
  }
  return section("cores", "Cores", map, heatLegend("Each core's busiest pipe (click one)."));
}

// Totals

function breakdown(run) {
  const tracks = run.breakdown.map(({ name, rows }) => {
    const order = Object.keys(KINDS).filter((kind) => kind !== "zone");
    const ordered = order.flatMap((kind) => rows.filter((cause) => cause.kind === kind));
    const parts = ordered.map((cause) => html("span", {
      style: `width:${(100 * cause.cycles) / run.end}%;background:${KINDS[cause.kind][0]}`,
      title: `${described(cause)}: ${percent(cause.cycles / run.end)}`,
    }));
    const lines = rows.map((cause) => html("tr", {}, [
      [swatch(cause.kind), cause.title],
      cause.place,
      microseconds(run, cause.cycles),
      percent(cause.cycles / run.end),
    ].map((cell) => html("td", {}, cell))));
    const summary = html("summary", {}, html("b", {}, name), html("span", { class: "bar" }, parts));
    return html("details", {}, summary, html("table", {}, lines));
  });
  const limiting = run.breakdown.findIndex(({ name }) => run.limit.includes(`${name} is `));
  if (limiting >= 0) tracks[limiting].open = true;
  const kinds = run.breakdown.flatMap((track) => track.rows.map((cause) => cause.kind));
  return section("totals", `Where the time goes (${run.whoseMean})`, kindLegend(kinds), tracks);
}

function criticalPath(run, showCore) {
  const lines = run.path.rows.map((step) => html("tr", {}, [
    [swatch(step.kind), step.name && html("b", {}, `${step.name} `), step.title],
    step.place,
    step.cores && link(step.cores, () => showCore(step.core)),
    microseconds(run, step.cycles),
    percent(step.cycles / run.end),
  ].map((cell) => html("td", {}, cell))));
  return section("path", `The critical path ${run.path.extent}`, html("table", {}, lines));
}

function loadOverTime(run) {
  const { step, busy } = run.windows;
  const x = (time) => 40 + (Math.min(time, run.end) / run.end) * 350;
  const y = (share) => 118 - 108 * Math.min(share, 1);
  const plot = svg("svg", { viewBox: "0 0 400 136" });
  for (const share of [0, 0.5, 1]) {
    plot.append(svg("line", { x1: x(0), y1: y(share), x2: x(run.end), y2: y(share), stroke: "#e7e7e7" }),
      label(34, y(share) + 4, `${100 * share}%`, "end"));
  }
  plot.append(label(x(0), 133, "0", "start"), label(x(run.end), 133, microseconds(run, run.end), "end"));
  const legend = LOADS.map(([colour, name], series) => {
    const points = [];
    for (let index = 0; index * step < run.end; index++) {
      const level = y((busy[index]?.[series] ?? 0) / Math.min(step, run.end - index * step));
      points.push(`${x(index * step)},${level} ${x((index + 1) * step)},${level}`);
    }
    plot.append(svg("polyline", { points: points.join(" "), fill: "none", stroke: colour, "stroke-width": 1.5 }));
    return html("span", {}, html("span", { class: "swatch", style: `background:${colour}` }), name);
  });
  return section("load", "Banks and links over time", plot, html("p", { class: "note legend" }, legend));
}

function roofline(run) {
  const perSecond = run.cyclesPerMicrosecond * 1e6;
  const [peak, bandwidth] = [run.peakOperations * perSecond, run.peakBytes * perSecond];
  const rate = (run.operations / run.end) * perSecond;
  const traffic = (run.memoryBytes / run.end) * perSecond;
  const intensity = run.operations / run.memoryBytes;
  const plotted = run.operations > 0 && run.memoryBytes > 0;
  const ridge = peak / bandwidth;

  const decades = (values) => {
    const logs = values.map(Math.log10);
    return [Math.floor(Math.min(...logs) - 0.1), Math.ceil(Math.max(...logs) + 0.1)];
  };
  const [left, right] = decades([ridge / 30, ridge * 3, plotted ? intensity : ridge]);
  const [bottom, top] = decades([bandwidth * 10 ** left, peak, plotted ? rate : peak]);
  const x = (value) => 62 + ((Math.log10(value) - left) / (right - left)) * 480;
  const y = (value) => 215 - ((Math.log10(value) - bottom) / (top - bottom)) * 195;
  const plot = svg("svg", { viewBox: "0 0 570 252" });
  const rule = (x1, y1, x2, y2) => svg("line", { x1, y1, x2, y2, stroke: "#e7e7e7" });
  for (let power = left; power <= right; power++) {
    const at = x(10 ** power);
    plot.append(rule(at, 20, at, 215), label(at, 229, figure(10 ** power)));
  }
  for (let power = bottom; power <= top; power++) {
    const at = y(10 ** power);
    plot.append(rule(62, at, 542, at), label(56, at + 4, figure(10 ** (power - 12)), "end"));
  }
  const roof = [[10 ** left, bandwidth * 10 ** left], [ridge, peak], [10 ** right, peak]];
  plot.append(
    svg("polyline", { points: roof.map(([a, b]) => `${x(a)},${y(b)}`).join(" "), fill: "none",
      stroke: "#41474d", "stroke-width": 2 }),
    label(302, 247, "operations for each byte to or from DRAM"),
    label(0, 10, "TOP/s", "start"),
  );
  if (plotted) {
    plot.append(svg("circle", { cx: x(intensity), cy: y(rate), r: 6, fill: heat(0.7) },
      tip(`${figure(intensity)} operations for each byte`)));
  }
  return section("roofline", "Roofline", plot, note(
    `${figure(rate / 1e12)} of ${figure(peak / 1e12)} TOP/s, and ${figure(traffic / 1e9)} of ` +
    `${figure(bandwidth / 1e9)} GB/s, over the whole run.`,
    plotted ? "" : " With no arithmetic or no DRAM traffic, it has no point on the plot."));
}

// The timeline

/** A lane for each track of the core, and one for each depth of its zones. */
function lanesOf(run, core) {
  return run.tracks.filter((track) => track.core === core).flatMap((track) => {
    const all = [];
    for (let i = 0; i < track.spans.length; i += 3) {
      const [index, start, end] = track.spans.slice(i, i + 3);
      all.push({ cause: run.causes[index], start, end });
    }
    const spans = [];
    let reached = run.start;
    for (const span of all.filter(({ cause }) => cause.kind !== "zone")) {
      if (span.start > reached) spans.push({ cause: track.rest, start: reached, end: span.start });
      spans.push(span);
      reached = span.end;
    }
    if (track.cut > reached) spans.push({ cause: track.rest, start: reached, end: track.cut });

    const lanes = [{ name: track.name, spans }];
    const zones = all.filter(({ cause }) => cause.kind === "zone").reverse();
    for (const zone of zones.sort((a, b) => a.start - b.start || b.end - a.end)) {
      const lane = lanes.slice(1).find((other) => other.spans.at(-1).end <= zone.start);
      if (lane) lane.spans.push(zone);
      else lanes.push({ name: "", spans: [zone] });
    }
    return lanes;
  });
}

class Timeline {
  static LEFT = 104;
  static TOP = 20;
  static LANE = 24;

  constructor(run) {
    this.run = run;
    this.readout = note("Scroll to zoom, drag to move, and point at a span for its line.");
    this.canvas = html("canvas", {
      wheel: (event) => {
        event.preventDefault();
        this.zoom(Math.exp(event.deltaY / 400), this.timeAt(event.offsetX));
      },
      pointermove: (event) => this.point(event),
    });
    const cores = [...coreLoads(run).keys()];
    this.chooser = html("select",
      { "aria-label": "core", change: () => this.show(Number(this.chooser.value)) },
      cores.map((core) => html("option", { value: core }, run.coreNames[core])));
    const button = (text, click) => html("button", { click }, text);
    const middle = () => (this.from + this.to) / 2;
    this.node = section("timeline", "Timeline", this.chooser,
      button("zoom in", () => this.zoom(0.5, middle())),
      button("zoom out", () => this.zoom(2, middle())),
      button("all", () => this.look(run.start, this.last)),
      this.canvas, this.readout, note(run.leftOut));
    this.firstCore = cores[0];
    window.onresize = () => this.draw();
  }

  /** Starts with as much as can be told apart. */
  show(core) {
    const { start } = this.run;
    this.chooser.value = core;
    choose(document.querySelectorAll(".core"), ...document.querySelectorAll(`[data-core="${core}"]`));
    this.lanes = lanesOf(this.run, core);
    const ends = (index) => this.lanes.flatMap(({ spans }) => spans.at(index)?.end ?? []);
    this.last = Math.max(start + 1, ...ends(-1));
    this.look(start, Math.min(this.last, ...ends(250)));
  }

  look(from, to) {
    const length = Math.min(Math.max(to - from, 20), this.last - this.run.start);
    this.from = Math.min(Math.max(from, this.run.start), this.last - length);
    this.to = this.from + length;
    this.draw();
  }

  zoom(factor, centre) {
    this.look(centre - (centre - this.from) * factor, centre + (this.to - centre) * factor);
  }

  get scale() {
    return (this.canvas.clientWidth - Timeline.LEFT) / (this.to - this.from);
  }

  timeAt(x) {
    return this.from + (x - Timeline.LEFT) / this.scale;
  }

  point(event) {
    if (event.buttons) {
      const shift = event.movementX / this.scale;
      this.look(this.from - shift, this.to - shift);
    }
    const time = this.timeAt(event.offsetX);
    const lane = this.lanes[Math.floor((event.offsetY - Timeline.TOP) / Timeline.LANE)];
    const span = lane?.spans.find(({ start, end }) => start <= time && time < end);
    if (span) {
      const from = (span.start / this.run.cyclesPerMicrosecond).toFixed(3);
      this.readout.textContent =
        `${lane.name} ${described(span.cause)}: ${span.end - span.start} cycles, from ${from} µs`;
    }
  }

  draw() {
    const { LEFT, TOP, LANE } = Timeline;
    const [width, height] = [this.canvas.clientWidth, TOP + LANE * this.lanes.length];
    if (width <= LEFT) return;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = this.canvas.getContext("2d");
    const scale = this.scale;
    const x = (time) => LEFT + (Math.min(Math.max(time, this.from), this.to) - this.from) * scale;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    this.lanes.forEach(({ name, spans }, index) => {
      const y = TOP + index * LANE;
      pen.fillStyle = "#23272b";
      pen.fillText(name, 0, y + 15);
      for (const { cause, start, end } of spans) {
        if (end <= this.from || start >= this.to) continue;
        const length = x(end) - x(start);
        pen.fillStyle = KINDS[cause.kind][0];
        pen.fillRect(x(start), y, length > 6 ? length - 0.5 : length, LANE - 3);
        const title = cause.title.replace(/^(zone|busy) /, "");
        if (length > 30 && pen.measureText(title).width < length - 6) {
          pen.fillStyle = ["busy", "transfer", "zone"].includes(cause.kind) ? "#fff" : "#23272b";
          pen.fillText(title, x(start) + 3, y + 15);
        }
      }
    });

    const perMicrosecond = this.run.cyclesPerMicrosecond;
    const least = 90 / scale / perMicrosecond;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((multiple) => decade * multiple >= least);
    pen.fillStyle = "#5f666d";
    for (let tick = Math.ceil(this.from / perMicrosecond / step); ; tick++) {
      const at = x(tick * step * perMicrosecond);
      if (!(at < width - 50)) break;
      pen.fillRect(at, 3, 1, TOP - 5);
      pen.fillText(`${Number((tick * step).toPrecision(12))} µs`, at + 4, 13);
    }
  }
}

// The page

function report(run, body) {
  const timeline = new Timeline(run);
  const showCore = (core) => {
    timeline.show(core);
    timeline.node.scrollIntoView({ block: "nearest" });
  };
  const [, lead, reasons] = run.limit.match(/^(.*? is the limit[^;]*|.*)(.*)$/s);
  const maps = run.nocs.map((noc, number) => nocMap(run, noc, number, showCore));
  body.replaceChildren(
    html("h1", {}, run.name, html("span", {}, run.heading.replace(" us ", " µs "))),
    html("div", { class: "limit" }, html("p", { id: "limit" }, html("b", {}, lead), reasons),
      run.comparison && html("p", { id: "comparison" }, run.comparison)),
    run.path ? row(criticalPath(run, showCore), run.windows && loadOverTime(run)) : "",
    row(maps.length > 0 ? maps : coreMap(run, showCore)),
    row(timeline.node),
    row(breakdown(run), roofline(run)),
  );
  timeline.show(timeline.firstCore);
}

/** A row for each kernel or operation. `open` gets the runs of it that the page has. */
function operationTable({ heading, operations, runs }, open) {
  const head = ["", "runs", "µs", "share", "", "limit of the longest run"];
  const rows = operations.map((operation) => {
    const own = runs.filter((run) => run.name === operation.name);
    const bar = html("span", { class: "share", style: `width:${100 * operation.share}%` });
    const line = html("tr", {}, [
      own.length > 0 ? link(operation.name) : operation.name,
      operation.count.toLocaleString("en"),
      operation.microseconds.toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 }),
      `${(100 * operation.share).toFixed(1)}%`,
      bar,
      operation.limit,
    ].map((cell) => html("td", {}, cell)));
    const click = () => {
      choose(rows, line);
      open(own, operation.count);
    };
    return own.length > 0 ? fill(line, { class: "opens", click }, []) : line;
  });
  return section("operations", heading.replace(" us ", " µs "), html("div", { class: "scrolls" },
    html("table", {}, html("tr", {}, head.map((text) => html("th", {}, text))), rows)));
}

function start(data) {
  const [main, picker, body] = [document.querySelector("main"), html("div", {}), html("div", {})];
  const open = (runs, count) => {
    const lengths = runs.map((run) => run.end / run.cyclesPerMicrosecond);
    const show = () => report(runs[chooser.selectedIndex], body);
    const chooser = html("select", { "aria-label": "run", change: show },
      runs.map((run, index) => html("option", {}, `run ${run.number}: ${lengths[index].toFixed(2)} µs`)));
    chooser.selectedIndex = lengths.indexOf(Math.max(...lengths));
    const remark = runs.length < count ? `The page has the longest ${runs.length} of its ${count} runs.` : "";
    picker.replaceChildren(data.count > 1 ? fill(note(chooser, remark), { id: "picker" }, []) : "");
    show();
  };
  const table = operationTable(data, open);
  main.append(data.count === 1 && data.runs.length === 1 ? "" : table, picker, body);
  table.querySelector(".opens")?.click();
}

start(JSON.parse(document.getElementById("data").textContent));

// A notebook's frame asks for the height, and follows it from then on: see embedding.py.
addEventListener("message", (event) => {
  if (event.source !== parent) return;
  const page = document.documentElement;
  page.classList.add("framed");
  new ResizeObserver(() => parent.postMessage(page.offsetHeight + 1, "*")).observe(page);
}, { once: true });
