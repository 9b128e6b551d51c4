// The XRL-DINE dashboard. Its data holds only the parts that are shown; a "row" is a step's place in that data.

const NARROW = 560; // Below this width, labels move from beside their lanes to above them.
const LEAST_COLUMN = 11;
const AXIS = 22;
const REST_MS = 300; // A pointer that leaves sooner was only passing through.
const PAGE = 12;
const SHAPES = [
  "M0-1A1 1 0 1 1 0 1A1 1 0 1 1 0-1Z",
  "M0-1.25L1.25 0L0 1.25L-1.25 0Z",
  "M-.9-.9H.9V.9H-.9Z",
  "M-.4-1.1H.4V-.4H1.1V.4H.4V1.1H-.4V.4H-1.1V-.4H-.4Z",
  "M0-1.3L.4-.4L1.25-.4L.6.25L.8 1.1L0 .65L-.8 1.1L-.6.25L-1.25-.4L-.4-.4Z",
];

export function mount(root, host) {
  const board = new Board(root.querySelector(".dine"), host);
  return { replay: (events) => board.replay(events) };
}

// Elements, numbers and scales

function fillIn(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value != null) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}
const html = (tag, attributes = {}, ...children) => fillIn(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fillIn(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const picture = (width, height, ...children) => svg("svg", { width, height, "aria-hidden": true }, children);
const line = (x1, y1, x2, y2, name) => svg("line", { x1, y1, x2, y2, class: name });
const box = (x, y, width, height, name, rx) => svg("rect", { x, y, width, height, rx, class: name });
const label = (x, y, text, name) => svg("text", { x, y, dy: "0.35em", class: name }, text);
const curve = (points, name) => svg("polyline", { points: points.join(" "), class: `dine-curve ${name}` });
const colour = (channel) => `dine-c${channel % 8}`;
const stamp = (d, x, y, size, name) => svg("path", { d, transform: `translate(${x} ${y}) scale(${size})`, class: name });
const shape = (channel, x, y, size) => stamp(SHAPES[channel % SHAPES.length], x, y, size, `dine-shape ${colour(channel)}`);
const arrow = (sign, x, y, name) =>
  stamp(sign > 0 ? "M0-1L1.1.8H-1.1Z" : "M0 1L1.1-.8H-1.1Z", x, y, 6, `dine-shape ${name}`);
const icon = (content) => picture(18, 16, content);
const glyph = (channel) => icon(shape(channel, 9, 8, 5.5));

const range = (count, from = 0) => Array.from({ length: count }, (_, i) => from + i);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const extent = (values) => values.reduce(([a, b], value) => [Math.min(a, value), Math.max(b, value)], [Infinity, -Infinity]);
const scale = ([low, high], from, to) => (value) => from + (high > low ? (value - low) / (high - low) : 0.5) * (to - from);
const signed = (text) => text.replace(/^-(?=[0.]*$)/, "").replace(/^-/, "−");
const fixed = (value, decimals) => signed(value.toFixed(decimals));
const plain = (value, digits) => signed(String(Number(value.toPrecision(digits))));

function short(value) {
  const size = Math.abs(value);
  if (size >= 1e6 || (size > 0 && size < 1e-4)) return signed(value.toExponential(1));
  return size >= 100 ? fixed(value, 0) : plain(value, 3);
}

/** Round numbers that enclose the values. */
function ticks([low, high], count, least = 0) {
  if (high - low <= 1e-9 * Math.abs(high)) [low, high] = [Math.min(low, 0), Math.max(high, 0) || Number(low === 0)];
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = Math.max(least, power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= count + 1));
  const first = Math.floor(low / step);
  return range(Math.ceil(high / step) - first + 1, first).map((i) => i * step);
}

function valueAxis(marks, y, left, right) {
  const text = (value) => (plain(value, 6).length > 6 ? short(value) : plain(value, 6));
  return marks.map((value) => [
    line(left, y(value), right, y(value), value === 0 ? "dine-zero" : "dine-grid"),
    label(left - 5, y(value), text(value), "dine-tick dine-end"),
  ]);
}

function byRow(items = []) {
  const rows = new Map();
  for (const item of items) rows.set(item[0], [...(rows.get(item[0]) ?? []), item]);
  return (row) => rows.get(row) ?? [];
}

function table(name, heads, rows) {
  const cells = ([first, ...rest]) => [html("th", { scope: "row" }, first), rest.map((cell) => html("td", {}, cell))];
  const head = html("thead", {}, html("tr", {}, heads.map((text) => html("th", { scope: "col" }, text))));
  const body = html("tbody", {}, rows.map((row) => html("tr", {}, cells(row))));
  const caption = html("caption", { class: "dine-spoken" }, name);
  return html("div", { class: "dine-table", tabindex: 0, role: "group", "aria-label": name }, html("table", {}, caption, head, body));
}

// The whole: the chosen step, the window, the tooltip and the log

class Board {
  constructor(node, host) {
    Object.assign(this, { node, host, data: JSON.parse(node.dataset.dine) });
    const { data } = this;
    this.count = data.t.length;
    this.flags = byRow(data.uncertain);
    this.marks = byRow(data.extrema);
    this.pen = document.createElement("canvas").getContext("2d");
    this.font = getComputedStyle(node).fontFamily;
    this.tip = this.find(".dine-tip");
    this.reset();

    const kinds = { states: States, rewards: Rewards, actions: Actions, uncertain: Uncertain, absolute: Dominance, relative: Dominance, thresholds: Thresholds };
    this.parts = [...node.querySelectorAll("[data-part]")].map((part) => new kinds[part.dataset.part](this, part));
    this.timelines = this.parts.filter((part) => part instanceof Timeline);
    this.navigator = new Navigator(this);
    this.list = this.find(".dine-list") && new ElementList(this, this.find(".dine-list"));
    this.find("[data-dominance] .dine-key")?.append(...this.channelKey());
    this.listen();
    this.draw();
    new ResizeObserver(() => node.clientWidth !== this.drawnAt && this.draw()).observe(node);
  }

  reset() {
    const { scale, window: size } = this.data;
    this.state = { row: 0, start: 0, size, scale, view: "charts", variable: 0, open: new Set() };
  }

  find(selector) {
    return this.node.querySelector(selector);
  }

  say(key, gaps = {}) {
    return this.data.words[key].replace(/\{(\w+)\}/g, (gap, name) => (Object.hasOwn(gaps, name) ? gaps[name] : gap));
  }

  shows(part) {
    return `${part}.title` in this.data.words;
  }

  width(text, size = 12) {
    this.pen.font = `${size}px ${this.font}`;
    return this.pen.measureText(text).width;
  }

  /** The text, cut short where it is wider than `room`. Tooltips and tables give it whole. */
  fit(text, room, size) {
    const letters = [...text];
    if (this.width(text, size) <= room) return text;
    while (letters.length > 1 && this.width(`${letters.join("")}…`, size) > room) letters.pop();
    return `${letters.join("")}…`;
  }

  channelKey() {
    return this.data.channels.map((name, channel) => html("li", {}, glyph(channel), name));
  }

  flagText([, channel, action]) {
    return this.say("uncertain.flag", { channel: this.data.channels[channel], action: this.data.actions[action] });
  }

  markText([, channel, sign]) {
    const kind = this.say(sign > 0 ? "extrema.maximum" : "extrema.minimum");
    return this.say("extrema.mark", { kind, channel: this.data.channels[channel] });
  }

  listen() {
    const { node } = this;
    for (const button of node.querySelectorAll("[data-move]")) {
      button.onclick = () => this.select(this.state.row + Number(button.dataset.move), null, "button");
    }
    const stepBox = this.find("[data-step-box]");
    stepBox.onchange = () => {
      const t = Number.parseInt(stepBox.value.replace(/[\s,]/g, ""), 10);
      const row = this.data.t.findIndex((other) => other >= t);
      if (Number.isNaN(t)) this.draw();
      else this.select(row < 0 ? this.count - 1 : row, null, "typing");
    };
    for (const button of node.querySelectorAll("[data-choice] button")) {
      button.onclick = () => this.toggle(button.parentNode.dataset.choice, button.value, button);
    }
    // A mark within a chart says which part it is through `event.part`.
    node.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "touch") this.rest(event.part ?? event.target.closest("[data-part]")?.dataset.part, event.row);
    });
    node.addEventListener("pointerleave", () => this.rest());
    document.addEventListener("submit", () => this.rest(), true);
    document.addEventListener("visibilitychange", () => this.rest());
    document.addEventListener("keydown", (event) => event.key === "Escape" && this.hideTip());
    document.addEventListener("pointerdown", () => this.hideTip(), true);
  }

  /** Logs the part that the pointer has left, if it stayed there. */
  rest(part, row) {
    const now = performance.now();
    const last = this.resting;
    if (last?.part && last.part !== part && now - last.since >= REST_MS) {
      this.host.log("hover", last.part, { t: this.data.t[last.row], ms: Math.round(now - last.since) });
    }
    if (last?.part !== part) this.resting = { part, since: now, row: this.state.row };
    if (row !== undefined) this.resting.row = row;
  }

  /** Chooses a step, and logs it unless `by` is absent, as it is in the midst of a drag or a held key. */
  select(row, part, by) {
    const { state } = this;
    row = clamp(row, 0, this.count - 1);
    if (row !== state.row) state.open.clear();
    state.row = row;
    const [before, after] = [state.start - row, row - (state.start + this.visible - 1)];
    if (before > 1 || after > 1) state.start = row - (this.visible >> 1);
    else if (before === 1 || after === 1) state.start += after === 1 ? 1 : -1;
    if (by) this.host.log("select", part, { t: this.data.t[row], by });
    this.draw();
  }

  /** Moves or resizes the window. The chosen step comes along, so that it is always in view. */
  move(start, size = this.state.size) {
    Object.assign(this.state, { start, size });
    this.draw({ follow: "window" });
  }

  toggle(name, value, control) {
    this.state[name] = value;
    this.host.log("toggle", control.closest("[data-part]")?.dataset.part ?? null, { name, value });
    this.draw();
  }

  /** Opens or closes the contrastive text of an uncertain action. */
  disclose([row, channel], open) {
    const key = `${row} ${channel}`;
    if (this.state.open.has(key) === open || !this.shows("contrastive")) return;
    this.state.open[open ? "add" : "delete"](key);
    this.host.log(open ? "open" : "close", "contrastive", { t: this.data.t[row], channel: this.data.channels[channel] });
  }

  draw({ follow = "step" } = {}) {
    const { state, data, node } = this;
    this.drawnAt = node.clientWidth;
    if (!this.drawnAt) return;
    const width = this.timelines[0]?.body.clientWidth ?? this.drawnAt;
    const narrow = width < NARROW;
    const names = [...data.actions, ...(data.variables ?? [])];
    const left = narrow ? 32 : Math.min(Math.max(50, ...names.map((name) => this.width(name))) + 14, 0.3 * width);
    const right = width - (narrow ? 2 : 70);
    this.room = Math.max(5, Math.floor((right - left) / (state.size > data.window ? 1.5 : LEAST_COLUMN)));
    this.visible = Math.min(this.count, state.size, this.room);
    if (follow === "step") state.start = clamp(state.start, state.row - this.visible + 1, state.row);
    state.start = clamp(state.start, 0, this.count - this.visible);
    state.row = clamp(state.row, state.start, state.start + this.visible - 1);
    const column = (right - left) / this.visible;
    const x = (row) => left + (row - state.start + 0.5) * column;
    this.frame = { width, narrow, left, right, column, x, rows: range(this.visible, state.start) };

    const t = data.t[state.row];
    const stepBox = this.find("[data-step-box]");
    stepBox.value = t;
    stepBox.style.width = `${String(data.t.at(-1)).length + 2.5}ch`;
    this.find("[data-last]").textContent = this.say("step_of", { last: data.t.at(-1) });
    for (const button of node.querySelectorAll("[data-move]")) {
      button.setAttribute("aria-disabled", !((state.row + Number(button.dataset.move)) in data.t));
    }
    for (const button of node.querySelectorAll("[data-choice] button")) {
      button.setAttribute("aria-pressed", state[button.parentNode.dataset.choice] === button.value);
    }
    this.find("[data-dominance] [data-title]")?.replaceChildren(this.say("dominance.title", { t }));
    node.dataset.view = state.view;
    for (const part of [this.navigator, ...this.parts, this.list]) part?.draw();
  }

  /** Shows `lines` of [icon, text, value] beside the point (x, y) of `plot`, on the side that has room. */
  showTip(plot, x, y, title, lines, gap) {
    const { tip } = this;
    const row = ([mark, text, value]) => html("div", {}, mark, html("span", {}, text), value != null && html("b", {}, value));
    tip.replaceChildren(html("strong", {}, title), ...lines.map(row));
    tip.hidden = false;
    tip.style.left = "0";
    const [outer, inner] = [this.node.getBoundingClientRect(), plot.getBoundingClientRect()];
    const [centre, middle] = [inner.left - outer.left + x, inner.top - outer.top + y];
    const fits = centre + gap + tip.offsetWidth <= outer.width;
    const left = fits ? centre + gap : centre - gap - tip.offsetWidth;
    // Where neither side has room, it goes above, so as not to hide what it describes.
    const top = left < 0 ? inner.top - outer.top - tip.offsetHeight : middle - tip.offsetHeight / 2;
    tip.style.left = `${Math.max(0, left)}px`;
    tip.style.top = `${clamp(top, 0, outer.height - tip.offsetHeight)}px`;
  }

  hideTip() {
    this.tip.hidden = true;
    for (const timeline of this.timelines) timeline.guide.hidden = true;
  }

  replay(events) {
    this.reset();
    const { state, data } = this;
    for (const { type, detail } of events) {
      const row = data.t.indexOf(detail?.t);
      const key = `${row} ${data.channels.indexOf(detail?.channel)}`;
      if ((type === "select" || type === "window") && row >= 0) {
        if (row !== state.row) state.open.clear();
        state.row = row;
      }
      if (type === "window" && row >= 0) Object.assign(state, { start: data.t.indexOf(detail.first), size: clamp(Number(detail.size) || 0, 5, 200) });
      if (type === "open" || type === "close") state.open[type === "open" ? "add" : "delete"](key);
      if (type === "toggle" && ["view", "scale", "variable"].includes(detail?.name)) state[detail.name] = detail.value;
    }
    for (const timeline of this.timelines) timeline.tabled = null;
    this.draw();
  }
}

// Parts 1 to 4: charts over the steps. Each gives `chart`, `lines` for its tooltip, and `heads` and `cells` for its table.

class Timeline {
  constructor(board, node) {
    Object.assign(this, { board, node, data: board.data, name: node.dataset.part, body: node.querySelector(".dine-body") });
    this.title = board.say(`${this.name}.title`);
    this.guide = html("div", { class: "dine-guide", hidden: "" });
    const { t } = board.data;
    const limits = { "aria-valuemin": t[0], "aria-valuemax": t.at(-1) };
    this.plot = html("div", { class: "dine-plot", tabindex: 0, role: "slider", "aria-label": this.title, ...limits });
    this.key = node.querySelector(".dine-key");
    this.listen();
  }

  listen() {
    const { board, plot } = this;
    const place = (event) => {
      const { left, column, rows } = board.frame;
      const edge = plot.getBoundingClientRect();
      const [across, y] = [event.clientX - edge.left - left, event.clientY - edge.top];
      const row = rows[Math.floor(across / column)];
      return { row: row ?? (across < 0 ? rows[0] : rows.at(-1)), y, inside: row !== undefined };
    };
    plot.onpointerdown = (event) => {
      this.pressed = event.button === 0 && place(event).inside;
      if (this.pressed) plot.setPointerCapture(event.pointerId);
    };
    plot.onpointermove = (event) => {
      const { row, y, inside } = place(event);
      if (this.pressed && row !== board.state.row && event.pointerType !== "touch") board.select(row);
      if (!inside) return board.hideTip();
      Object.assign(event, { part: this.partAt(row, y), row });
      this.point(row, y);
    };
    plot.onpointerup = (event) => {
      if (!this.pressed) return;
      const { row, y } = place(event);
      this.pressed = false;
      board.select(row, this.partAt(row, y), event.pointerType || "mouse");
      this.point(row, y);
      this.activate();
    };
    plot.onpointercancel = () => {
      this.pressed = false;
      board.hideTip();
    };
    plot.onpointerleave = (event) => event.pointerType !== "touch" && board.hideTip();
    plot.onblur = () => board.hideTip();
    plot.onfocus = () => plot.matches(":focus-visible") && this.point(board.state.row);
    plot.onkeydown = (event) => {
      const leap = Math.min(board.visible, Math.ceil(board.count / 4));
      const moves = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -leap, PageUp: leap, Home: -Infinity, End: Infinity, Enter: 0, " ": 0 };
      if (!(event.key in moves) || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      board.select(board.state.row + moves[event.key]);
      this.point(board.state.row);
      this.keyed = true;
      if (!moves[event.key]) this.activate();
    };
    // One event for a key, however long it is held.
    plot.onkeyup = () => {
      if (this.keyed) board.host.log("select", this.partAt(board.state.row), { t: this.data.t[board.state.row], by: "key" });
      this.keyed = false;
    };
  }

  partAt() {
    return this.name;
  }

  activate() {}

  point(row, y) {
    const { board } = this;
    const { x, column } = board.frame;
    for (const { guide } of board.timelines) {
      Object.assign(guide.style, { left: `${x(row) - column / 2}px`, width: `${column}px` });
      guide.hidden = false;
    }
    board.showTip(this.plot, x(row), y ?? this.height / 2, board.say("step", { t: this.data.t[row] }), this.lines(row, y), column / 2 + 8);
  }

  draw() {
    const { board, plot, data } = this;
    if (board.state.view === "tables") return this.drawTable();
    const { width, left, column, x, rows } = board.frame;
    const { row } = board.state;
    const [height, ...content] = this.chart(board.frame);
    this.height = height;
    const wide = Math.max(...[rows[0], rows.at(-1)].map((end) => board.width(String(data.t[end]), 10)));
    const stride = [1, 2, 5, 10, 20, 50, 100].find((every) => every * column >= wide + (every > 1 ? 10 : 1.5)) ?? 200;
    const numbered = rows.filter((other) => (other + 1) % stride === 0);
    const pill = Math.max(wide + (stride > 1 ? 12 : 2), Math.min(column - 2, 26));
    const centre = clamp(x(row), pill / 2, width - pill / 2);
    const clear = (other) => other !== row && Math.abs(x(other) - centre) >= (pill + wide) / 2 && x(other) + wide / 2 <= width;
    const axis = height + AXIS / 2 + 1;
    const drawing = picture(
      width,
      height + AXIS,
      column >= 8 && rows.filter((other) => other % 2).map((other) => box(x(other) - column / 2, 0, column, height, "dine-stripe")),
      box(x(row) - column / 2, 0, column, height, "dine-chosen", Math.min(4, column / 2)),
      content,
      centre - pill / 2 >= left - 2 && label(left - 5, axis, board.fit(board.say("step_name"), left - 5, 10), "dine-tick dine-end"),
      numbered.filter(clear).map((other) => label(x(other), axis, data.t[other], "dine-tick dine-middle")),
      box(centre - pill / 2, axis - 8, pill, 16, "dine-pill", 5),
      label(centre, axis, data.t[row], "dine-tick dine-middle dine-on-pill"),
    );
    plot.replaceChildren(drawing, this.guide);
    plot.setAttribute("aria-valuenow", data.t[row]);
    const spoken = this.lines(row).map(([, ...texts]) => texts.join(" "));
    plot.setAttribute("aria-valuetext", `${board.say("step", { t: data.t[row] })}: ${spoken.join("; ")}`);
    if (!plot.isConnected) this.body.replaceChildren(plot);
    this.tabled = null;
  }

  drawTable() {
    const { board, data } = this;
    const { rows } = board.frame;
    const pick = (row) => {
      const button = html("button", { type: "button", "aria-label": board.say("step", { t: data.t[row] }) }, data.t[row]);
      button.onclick = () => board.select(row, this.name, "table");
      return button;
    };
    // Built again only when its content changes, so that the focus stays where it is.
    const content = `${rows[0]} ${rows.length} ${board.state.scale}`;
    if (this.tabled !== content) {
      const heads = [board.say("step_name"), ...this.heads()];
      this.body.replaceChildren(table(this.title, heads, rows.map((row) => [pick(row), ...this.cells(row)])));
    }
    this.tabled = content;
    this.body.querySelectorAll("tbody tr").forEach((tr, i) => tr.setAttribute("aria-current", rows[i] === board.state.row));
  }

  /** A labelled lane for each name: their height in all, the middle of each, and the drawing. */
  lanes(names, tall, { narrow, left, right }) {
    const caption = narrow ? 14 : 0;
    const each = tall + caption;
    const middle = (lane) => lane * each + caption + tall / 2;
    const named = (name, lane) =>
      narrow
        ? label(0, lane * each + 9, this.board.fit(name, right - (this.name === "states" ? 60 : 0), 11), "dine-caption")
        : label(left - 10, middle(lane), this.board.fit(name, left - 12), "dine-end");
    const rules = range(names.length + 1).map((lane) => line(narrow ? 0 : left, lane * each, right, lane * each, "dine-grid"));
    return { height: names.length * each, each, middle, rules, labels: names.map(named) };
  }
}

class States extends Timeline {
  constructor(board, node) {
    super(board, node);
    this.moments = this.data.states.map((values) => {
      const [low, high] = extent(values);
      const mean = sum(values) / values.length;
      return [mean, high > low ? Math.sqrt(sum(values.map((value) => (value - mean) ** 2)) / values.length) : Infinity];
    });
    this.chooser = node.querySelector("[data-highlight] select");
    this.chooser.append(...this.data.variables.map((name, value) => html("option", { value }, name)));
    this.chooser.onchange = () => board.toggle("variable", Number(this.chooser.value), this.chooser);
  }

  get scored() {
    return this.board.state.scale === "z";
  }

  value(variable, row) {
    const [mean, deviation] = this.scored ? this.moments[variable] : [0, 1];
    return (this.data.states[variable][row] - mean) / deviation;
  }

  text(variable, row) {
    return this.scored ? fixed(this.value(variable, row), 2) : short(this.value(variable, row));
  }

  draw() {
    const { state } = this.board;
    if (!(state.variable in this.data.variables)) state.variable = 0;
    this.chooser.value = state.variable;
    this.chooser.parentNode.hidden = !this.scored || state.view === "tables";
    super.draw();
  }

  chart(frame) {
    return this.scored ? this.overlaid(frame) : this.apart(frame);
  }

  /** A lane for each variable, on its own scale. */
  apart(frame) {
    const { narrow, right, x, rows } = frame;
    const { row } = this.board.state;
    const tall = clamp(200 / this.data.variables.length, 21, 44);
    const { height, each, middle, rules, labels } = this.lanes(this.data.variables, tall, frame);
    this.variableAt = (_, y) => clamp(Math.floor(y / each), 0, labels.length - 1);
    const lanes = this.data.states.map((values, variable) => {
      const floor = middle(variable) + tall / 2;
      const y = scale(extent(rows.map((other) => values[other])), floor - 3.5, floor - tall + 3.5);
      const points = rows.map((other) => [x(other), y(values[other])]);
      const text = this.text(variable, row);
      return [
        svg("polygon", { points: [[x(rows[0]), floor], ...points, [x(rows.at(-1)), floor]].join(" "), class: "dine-area" }),
        curve(points, "dine-state"),
        svg("circle", { cx: x(row), cy: y(values[row]), r: 3, class: "dine-pill" }),
        narrow ? label(right, variable * each + 9, text, "dine-caption dine-value dine-end") : label(right + 8, middle(variable), text, "dine-value"),
      ];
    });
    return [height, rules, lanes, labels];
  }

  /** All on one scale, with one picked out, since a dozen colours cannot be told apart. */
  overlaid({ narrow, left, right, x, rows }) {
    const { row, variable } = this.board.state;
    const all = range(this.data.variables.length);
    const marks = ticks(extent(all.flatMap((one) => rows.map((other) => this.value(one, other)))), 4);
    const y = scale(extent(marks), 202, 8);
    const away = (one, at, pointer) => Math.abs(y(this.value(one, at)) - pointer);
    this.variableAt = (at, pointer) => all.reduce((a, b) => (away(b, at, pointer) < away(a, at, pointer) ? b : a));
    const drawn = (one, name) => curve(rows.map((other) => [x(other), y(this.value(one, other))]), name);
    const level = y(this.value(variable, row));
    return [
      210,
      valueAxis(marks, y, left, right),
      all.map((one) => drawn(one, "dine-faint")),
      drawn(variable, "dine-state dine-strong"),
      svg("circle", { cx: x(row), cy: level, r: 4, class: "dine-pill" }),
      !narrow && label(right + 8, level, this.text(variable, row), "dine-value"),
    ];
  }

  point(row, y) {
    this.pointed = y === undefined ? undefined : this.variableAt(row, y);
    super.point(row, y);
  }

  activate() {
    if (this.scored && this.pointed !== undefined) this.board.toggle("variable", this.pointed, this.plot);
  }

  lines(row, y) {
    const variables = y === undefined ? range(this.data.variables.length) : [this.variableAt(row, y)];
    return variables.map((variable) => [null, this.data.variables[variable], this.text(variable, row)]);
  }

  heads() {
    return this.data.variables;
  }

  cells(row) {
    return this.data.variables.map((_, variable) => this.text(variable, row));
  }
}

class Rewards extends Timeline {
  constructor(board, node) {
    super(board, node);
    const size = Math.max(...extent(this.data.rewards.flat()).map(Math.abs)) || 1;
    this.decimals = clamp(2 - Math.floor(Math.log10(size)), 0, 8);
    this.key.append(...board.channelKey());
    if (!board.shows("extrema")) return;
    for (const [sign, kind] of [[1, "maximum"], [-1, "minimum"]]) {
      this.key.append(html("li", {}, icon(arrow(sign, 9, 8, "dine-neutral")), board.say(`extrema.${kind}`)));
    }
  }

  chart({ narrow, left, right, column, x, rows }) {
    const { row } = this.board.state;
    const { rewards } = this.data;
    const marks = ticks(extent([0, ...rewards.flatMap((values) => rows.map((other) => values[other]))]), 4);
    const y = scale(extent(marks), 148, 20);
    const size = clamp(column / 5, 2, 3.5);
    const curves = rewards.map((values, channel) => [
      curve(rows.map((other) => [x(other), y(values[other])]), colour(channel)),
      rows.map((other) => (column >= 8 || other === row) && shape(channel, x(other), y(values[other]), other === row ? 5 : size)),
    ]);
    // Marks of one kind on lines that run close together are stacked, so that none hides another.
    this.placed = rows.flatMap((other) => {
      const here = this.board.marks(other).map(([, channel, sign]) => ({ row: other, channel, sign, y: y(rewards[channel][other]) - 13 * sign }));
      here.sort((a, b) => a.y - b.y).forEach((mark, i) => (mark.y = Math.max(mark.y, i ? here[i - 1].y + 11 : 0)));
      return here;
    });
    const arrows = this.placed.map((mark) => arrow(mark.sign, x(mark.row), mark.y, colour(mark.channel)));
    const ends = rewards.map((values, channel) => ({ channel, y: y(values[row]) })).sort((a, b) => a.y - b.y);
    ends.forEach((end, i) => (end.y = Math.max(Math.min(end.y, 160 - 15 * (ends.length - 1 - i)), i ? ends[i - 1].y + 15 : 8)));
    const values = ends.map(({ channel, y: level }) => [shape(channel, right + 12, level, 4), label(right + 21, level, this.text(channel, row), "dine-value")]);
    return [168, valueAxis(marks, y, left, right), curves, arrows, !narrow && ends.length <= 10 && values];
  }

  text(channel, row) {
    return fixed(this.data.rewards[channel][row], this.decimals);
  }

  partAt(row, y) {
    return this.placed.some((mark) => mark.row === row && (y === undefined || Math.abs(mark.y - y) <= 14)) ? "extrema" : "rewards";
  }

  lines(row) {
    const { board } = this;
    const meaning = (sign) => board.say(sign > 0 ? "extrema.maximum_about" : "extrema.minimum_about");
    return [
      ...this.data.channels.map((name, channel) => [glyph(channel), name, this.text(channel, row)]),
      ...board.marks(row).map((mark) => [icon(arrow(mark[2], 9, 8, colour(mark[1]))), `${board.markText(mark)}: ${meaning(mark[2])}`]),
    ];
  }

  heads() {
    return [...this.data.channels, ...(this.board.shows("extrema") ? [this.board.say("extrema.title")] : [])];
  }

  cells(row) {
    const { board } = this;
    const marks = board.marks(row).map((mark) => html("div", {}, board.markText(mark)));
    const last = board.shows("extrema") ? [marks.length ? marks : board.say("nothing")] : [];
    return [...this.data.channels.map((_, channel) => this.text(channel, row)), ...last];
  }
}

function token(x, y, column, name) {
  const width = clamp(column - 4, Math.min(column, 3), 26);
  return box(x - width / 2, y - 5.5, width, 11, name, Math.min(width / 2, 5.5));
}

class Actions extends Timeline {
  constructor(board, node) {
    super(board, node);
    this.explored = new Set(this.data.explored);
    if (this.explored.size) this.key.append(html("li", {}, icon(token(9, 8, 20, "dine-token dine-explored")), board.say("actions.exploring_key")));
    if (board.shows("evenness")) node.querySelector("header p").append(` ${board.say("evenness.about")}`);
  }

  chart(frame) {
    const { column, x, rows } = frame;
    const { taken, idle, actions } = this.data;
    const { height, middle, rules, labels } = this.lanes(actions, frame.narrow ? 17 : 21, frame);
    const kind = (row) => (this.explored.has(row) ? "dine-explored" : taken[row] === idle ? "dine-idle" : "");
    const path = !frame.narrow && curve(rows.map((row) => [x(row), middle(taken[row])]), "dine-faint");
    return [height, rules, path, rows.map((row) => token(x(row), middle(taken[row]), column, `dine-token ${kind(row)}`)), labels];
  }

  lines(row) {
    const [action, evenness] = this.cells(row);
    return [[null, action], ...(evenness ? [[null, this.board.say("evenness.title"), evenness]] : [])];
  }

  heads() {
    return [this.board.say("actions.action"), ...(this.data.evenness ? [this.board.say("evenness.title")] : [])];
  }

  cells(row) {
    const { board, data } = this;
    const action = data.actions[data.taken[row]];
    const evenness = data.evenness ? [data.evenness[row]?.toFixed(2) ?? board.say("evenness.missing")] : [];
    return [this.explored.has(row) ? board.say("actions.exploring", { action }) : action, ...evenness];
  }
}

class Uncertain extends Timeline {
  constructor(board, node) {
    super(board, node);
    this.key.append(...board.channelKey(), html("li", {}, icon(token(9, 8, 20, "dine-ghost")), board.say("uncertain.taken")));
    this.notes = node.appendChild(html("div", { class: "dine-notes" }));
  }

  chart(frame) {
    const { column, x, rows } = frame;
    const { height, middle, rules, labels } = this.lanes(this.data.actions, frame.narrow ? 17 : 21, frame);
    const steps = rows.map((row) => {
      const flags = this.board.flags(row);
      const taken = middle(this.data.taken[row]);
      const shapes = flags.map((flag) => {
        const sharing = flags.filter((other) => other[2] === flag[2]);
        const size = clamp(column / (2.3 * sharing.length), 3.5, 6.5);
        const across = (sharing.indexOf(flag) - (sharing.length - 1) / 2) * Math.min(2.4 * size, column / sharing.length);
        return shape(flag[1], x(row) + across, middle(flag[2]), size);
      });
      const ties = flags.map((flag) => line(x(row), taken, x(row), middle(flag[2]), "dine-tie"));
      return flags.length > 0 && [ties, token(x(row), taken, column, "dine-ghost"), shapes];
    });
    return [height, rules, steps, labels];
  }

  draw() {
    super.draw();
    const { board } = this;
    const { row, view, open } = board.state;
    this.notes.hidden = view === "tables";
    const content = `${row} ${[...open]} ${view}`;
    if (this.noted === content) return;
    this.noted = content;
    const flags = board.flags(row).map((flag) => this.note(flag));
    this.notes.replaceChildren(...(flags.length ? flags : [html("p", {}, board.say("uncertain.certain", { t: this.data.t[row] }))]));
  }

  note(flag) {
    const { board } = this;
    const [row, channel, , reasons] = flag;
    const heading = [glyph(channel), html("span", {}, board.flagText(flag))];
    if (!reasons) return html("div", { class: "dine-flag" }, heading);
    const shares = reasons.map(([goal, percent]) => {
      const share = html("span", { class: colour(goal) });
      share.style.flexGrow = percent;
      return share;
    });
    const summary = html("summary", { class: "dine-flag" }, heading, html("span", { class: "dine-why" }, board.say("contrastive.open")));
    const text = html("div", { "data-part": "contrastive" }, html("p", {}, this.contrast(flag)), html("div", { class: "dine-shares" }, shares));
    const details = html("details", { open: board.state.open.has(`${row} ${channel}`) ? "" : null }, summary, text);
    summary.onclick = () => {
      if (row !== board.state.row) board.select(row, this.name, "table");
      board.state.open[details.open ? "add" : "delete"](`${row} ${channel}`);
      board.disclose(flag, !details.open);
      this.noted = null;
    };
    return details;
  }

  contrast([row, channel, action, reasons]) {
    const { board, data } = this;
    const gaps = { channel: data.channels[channel], action: data.actions[action], taken: data.actions[data.taken[row]] };
    if (!reasons.length) return board.say("contrastive.no_reason", gaps);
    const goals = reasons.map(([goal, percent]) => board.say("contrastive.reason", { channel: data.channels[goal], percent: percent.toFixed(1) }));
    const listed = [goals.slice(0, -1).join(board.say("comma")), goals.at(-1)].filter(Boolean).join(board.say("and"));
    return board.say("contrastive.text", { ...gaps, reasons: listed });
  }

  activate() {
    const { board } = this;
    for (const flag of board.flags(board.state.row)) board.disclose(flag, true);
    board.hideTip();
    this.draw();
    board.find(":scope > .dine-spoken").textContent = [...this.notes.querySelectorAll("details p")].map((text) => text.textContent).join(" ");
  }

  lines(row) {
    const { board, data } = this;
    const flags = board.flags(row).map((flag) => [glyph(flag[1]), board.flagText(flag)]);
    if (!flags.length) return [[null, board.say("uncertain.certain", { t: data.t[row] })]];
    const taken = [icon(token(9, 8, 20, "dine-ghost")), `${board.say("uncertain.taken")}: ${data.actions[data.taken[row]]}`];
    return [...flags, taken, ...(board.shows("contrastive") ? [[null, board.say("contrastive.hint")]] : [])];
  }

  heads() {
    return [this.board.say("uncertain.taken"), this.title];
  }

  cells(row) {
    const flags = this.board.flags(row).map((flag) => this.note(flag));
    return [this.data.actions[this.data.taken[row]], flags.length ? flags : this.board.say("nothing")];
  }
}

// Part 5: the chosen step's action values, as stacked columns

class Dominance {
  constructor(board, node) {
    Object.assign(this, { board, data: board.data, name: node.dataset.part, body: node.querySelector(".dine-body"), action: 0 });
    this.title = board.say(`${this.name}.title`);
    const limits = { "aria-valuemin": 1, "aria-valuemax": this.data.actions.length };
    const plot = (this.plot = html("div", { class: "dine-plot dine-columns", tabindex: 0, role: "slider", "aria-label": this.title, ...limits }));
    const actionAt = (event) => Math.floor((event.clientX - plot.getBoundingClientRect().left + plot.scrollLeft - this.left) / this.column);
    const log = (by) => board.host.log("select", this.name, { t: this.data.t[board.state.row], action: this.data.actions[this.action], by });
    plot.onpointermove = (event) => this.point(actionAt(event));
    plot.onpointerup = (event) => this.point(actionAt(event)) && log(event.pointerType || "mouse");
    plot.onpointerleave = (event) => event.pointerType !== "touch" && board.hideTip();
    plot.onblur = plot.onpointercancel = () => board.hideTip();
    plot.onfocus = () => plot.matches(":focus-visible") && this.point(this.action);
    const moves = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -Infinity, End: Infinity };
    plot.onkeydown = (event) => {
      if (!(event.key in moves)) return;
      event.preventDefault();
      const action = clamp(this.action + moves[event.key], 0, this.data.actions.length - 1);
      plot.scrollLeft = this.left + (action + 0.5) * this.column - plot.clientWidth / 2;
      this.point(action);
    };
    plot.onkeyup = (event) => event.key in moves && log("key");
  }

  point(action) {
    if (!(action in this.data.actions)) return this.board.hideTip();
    this.action = action;
    this.describe();
    const x = this.left + (action + 0.5) * this.column - this.plot.scrollLeft;
    this.board.showTip(this.plot, x, 90, this.named(action), this.lines(action), this.column / 2);
    return true;
  }

  named(action) {
    const chosen = action === this.data.taken[this.board.state.row];
    return this.data.actions[action] + (chosen ? ` (${this.board.say("dominance.chosen")})` : "");
  }

  lines(action) {
    const values = this.stacks[action];
    const lines = values.map((value, channel) => [glyph(channel), this.data.channels[channel], fixed(value, this.decimals)]);
    return [...lines, [icon(), this.board.say("total"), fixed(sum(values), this.decimals)]];
  }

  describe() {
    const spoken = this.lines(this.action).map(([, ...texts]) => texts.join(" "));
    this.plot.setAttribute("aria-valuenow", this.action + 1);
    this.plot.setAttribute("aria-valuetext", `${this.named(this.action)}: ${spoken.join("; ")}`);
  }

  draw() {
    const { board, data } = this;
    const { actions, channels } = data;
    const first = board.state.row * channels.length;
    const byChannel = channels.map((_, channel) => {
      const values = data.values.slice((first + channel) * actions.length, (first + channel + 1) * actions.length);
      const base = this.name === "relative" ? Math.min(...values) : 0;
      return values.map((value) => value - base);
    });
    this.stacks = actions.map((_, action) => byChannel.map((values) => values[action]));
    // Enough decimals to tell the best action from the next.
    const [best, next, ...rest] = this.stacks.map(sum).sort((a, b) => b - a);
    const digits = (gap) => (gap > 0 ? -Math.floor(Math.log10(gap)) : 0);
    this.decimals = clamp(Math.max(digits(best - (rest.at(-1) ?? next)) + 1, Math.min(digits(best - next), 4), Math.abs(best) < 100 ? 2 : 0), 0, 6);
    if (board.state.view === "tables") {
      const rows = actions.map((_, action) => [this.named(action), ...this.lines(action).map(([, , value]) => value)]);
      const name = `${this.title}: ${board.say("step", { t: data.t[board.state.row] })}`;
      return this.body.replaceChildren(table(name, [board.say("dominance.action"), ...channels, board.say("total")], rows));
    }
    this.plot.replaceChildren(this.chart());
    this.describe();
    if (!this.plot.isConnected) this.body.replaceChildren(this.plot);
  }

  chart() {
    const { board, data, stacks } = this;
    const floor = 196;
    const sides = stacks.flatMap((values) => [1, -1].map((sign) => sum(values.filter((value) => value * sign > 0))));
    const marks = ticks(extent(sides), 4);
    const y = scale(extent(marks), floor, 22);
    this.left = board.frame.narrow ? 32 : 40;
    this.column = Math.max(54, Math.floor((this.body.clientWidth - this.left) / stacks.length));
    const width = this.left + this.column * stacks.length;
    const bar = Math.min(this.column - 12, 64);
    const size = this.column < 70 ? 10 : 12;
    const names = data.actions.map((name) => this.wrapped(name, this.column - 2, size));
    const height = floor + 30 + 14 * Math.max(...names.map((lines) => lines.length));
    const chosen = data.taken[board.state.row];
    const x = (action) => this.left + (action + 0.5) * this.column;
    const columns = stacks.map((values, action) => {
      const reach = { true: 0, false: 0 };
      const segments = values.map((value, channel) => {
        const [top, bottom] = extent([y(reach[value >= 0]), y((reach[value >= 0] += value))]);
        const text = fixed(value, this.decimals);
        const fits = bottom - top >= 14 && board.width(text, 10) <= bar - 2;
        return [
          bottom > top && box(x(action) - bar / 2, top, bar, bottom - top, `dine-segment ${colour(channel)}`),
          fits && label(x(action), (top + bottom) / 2, text, `dine-inside dine-middle ${colour(channel)}`),
        ];
      });
      // With values on both sides of zero, the total is not the column's top.
      const level = y(sum(values));
      const total = reach.false < 0 && [-1, 1].map((side) => line(x(action) + side * (bar / 2 - 3), level, x(action) + side * (bar / 2 + 5), level, "dine-total"));
      return [
        segments,
        total,
        label(x(action), y(reach.true) - 10, fixed(sum(values), this.decimals), `dine-middle dine-value dine-size${size}`),
        names[action].map((text, i) => label(x(action), floor + 13 + 14 * i, text, `dine-middle dine-size${size}`)),
      ];
    });
    const word = board.fit(board.say("dominance.chosen"), this.column - 10, 10);
    const pill = board.width(word, 10) + 10;
    return picture(
      width,
      height,
      box(x(chosen) - this.column / 2, 0, this.column, height, "dine-chosen", 6),
      valueAxis(marks, y, this.left, width),
      columns,
      box(x(chosen) - pill / 2, height - 20, pill, 16, "dine-pill", 5),
      label(x(chosen), height - 12, word, "dine-tick dine-middle dine-on-pill"),
    );
  }

  /** Up to three lines. */
  wrapped(text, room, size) {
    const lines = [];
    for (const word of text.split(/\s+/)) {
      const joined = `${lines.at(-1)} ${word}`;
      if (lines.length === 3 || (lines.length && this.board.width(joined, size) <= room)) lines[lines.length - 1] = joined;
      else lines.push(word);
    }
    return lines.map((one) => this.board.fit(one, room, size));
  }
}

// Long traces

class Navigator {
  constructor(board) {
    Object.assign(this, { board, node: board.find(".dine-window"), slider: board.find("[data-start]"), sizes: board.find("[data-size]") });
    const { slider, sizes } = this;
    const log = () => {
      const { start, size, row } = board.state;
      board.host.log("window", null, { first: board.data.t[start], size, t: board.data.t[row] });
    };
    const offered = [...new Set([10, 20, 40, 100, 200].filter((size) => size < board.count).concat(board.data.window, Math.min(board.count, 200)))];
    sizes.append(...offered.sort((a, b) => a - b).map((size) => html("option", { value: size }, size)));
    sizes.onchange = () => {
      board.move(board.state.row - (sizes.value >> 1), Number(sizes.value));
      log();
    };
    slider.oninput = () => board.move(Number(slider.value));
    slider.onchange = log;
    slider.onkeydown = (event) => {
      const pages = { PageUp: 1, PageDown: -1 }[event.key];
      if (!pages) return;
      event.preventDefault();
      board.move(board.state.start + pages * board.visible);
      log();
    };
  }

  draw() {
    const { board, slider } = this;
    const { count, visible, data, state } = board;
    board.long = visible < count || count > data.window;
    this.node.hidden = !board.long || !board.timelines.length;
    if (this.node.hidden) return;
    const span = board.say("window", { first: data.t[state.start], last: data.t[state.start + visible - 1] });
    board.find("[data-range]").textContent = span;
    Object.assign(slider, { max: count - visible, value: state.start });
    slider.setAttribute("aria-valuetext", span);
    this.sizes.value = state.size;
    const width = slider.clientWidth;
    slider.style.setProperty("--dine-thumb", `${Math.max(16, (width * visible) / count)}px`);
    if (this.drawnAt !== width) board.find("[data-density]").replaceChildren(this.density(width));
    this.drawnAt = width;
  }

  /** Where in the trace the elements are, or without them the adaptations. */
  density(width) {
    const { data, count } = this.board;
    const bins = Array(Math.min(count, Math.ceil(width / 5))).fill(0);
    const marked = [...(data.uncertain ?? []), ...(data.extrema ?? [])].map(([row]) => row);
    const rows = marked.length ? marked : range(count).filter((row) => data.taken?.[row] !== data.idle);
    for (const row of rows) bins[Math.floor((row * bins.length) / count)] += 1;
    const [each, most] = [width / bins.length, Math.max(1, ...bins)];
    return picture(width, 36, bins.map((n, i) => box(i * each, 36 - (30 * n) / most, Math.max(1, each - 1), (30 * n) / most, "dine-density")));
  }
}

class ElementList {
  constructor(board, node) {
    Object.assign(this, { board, node, page: 0, kind: node.querySelector("[data-kind]"), goal: node.querySelector("[data-goal]") });
    const { data } = board;
    const kinds = ["uncertain", "extrema"].filter((part) => board.shows(part));
    this.all = kinds.flatMap((part) => data[part].map((element) => ({ part, element }))).sort((a, b) => a.element[0] - b.element[0]);
    this.listed = this.all;
    this.kind.append(html("option", { value: "" }, board.say("list.all")), ...kinds.map((value) => html("option", { value }, board.say(`${value}.title`))));
    this.goal.append(html("option", { value: "" }, board.say("list.all_goals")), ...data.channels.map((name, value) => html("option", { value }, name)));
    this.kind.onchange = this.goal.onchange = () => {
      const [kind, goal] = [this.kind.value, this.goal.value];
      this.listed = this.all.filter(({ part, element }) => (!kind || part === kind) && (!goal || element[1] === Number(goal)));
      this.turn(this.pageOf(board.state.start));
    };
    for (const button of node.querySelectorAll("[data-page]")) button.onclick = () => this.turn(this.page + Number(button.dataset.page));
  }

  pageOf(row) {
    const place = this.listed.findIndex(({ element }) => element[0] >= row);
    return place < 0 ? Infinity : Math.floor(place / PAGE);
  }

  /** The list follows the window, but not while someone is choosing from it. */
  draw() {
    const { start, row } = this.board.state;
    this.node.hidden = !this.board.long;
    if (this.start !== start && !this.choosing) this.turn(this.pageOf(start));
    this.start = start;
    for (const button of this.node.querySelectorAll("ol button")) button.setAttribute("aria-current", Number(button.value) === row);
  }

  turn(page) {
    const { board, node, listed } = this;
    const last = Math.max(0, Math.ceil(listed.length / PAGE) - 1);
    this.page = clamp(page, 0, last);
    const shown = listed.slice(this.page * PAGE, (this.page + 1) * PAGE);
    node.querySelector("ol").replaceChildren(...shown.map((item) => html("li", {}, this.entry(item))));
    const span = { first: this.page * PAGE + 1, last: this.page * PAGE + shown.length, count: listed.length };
    node.querySelector("[role=status]").textContent = shown.length ? board.say("list.range", span) : board.say("nothing");
    node.querySelectorAll("[data-page]").forEach((button, later) => button.setAttribute("aria-disabled", this.page === (later ? last : 0)));
  }

  entry({ part, element }) {
    const { board } = this;
    const [row, channel, sign] = element;
    const content = part === "extrema" ? [icon(arrow(sign, 9, 8, colour(channel))), board.markText(element)] : [glyph(channel), board.flagText(element)];
    const button = html("button", { type: "button", value: row }, html("b", {}, board.say("step", { t: board.data.t[row] })), " ", content);
    button.onclick = () => {
      this.choosing = true;
      board.select(row, part, "list");
      if (part === "uncertain") board.disclose(element, true);
      board.draw();
      this.choosing = false;
      board.find(`[data-part=${part === "extrema" ? "rewards" : part}]`).scrollIntoView({ block: "nearest" });
    };
    return button;
  }
}

// The number of elements against ρ and φ

class Thresholds {
  constructor(board, node) {
    Object.assign(this, { board, body: node.querySelector(".dine-body") });
    this.body.classList.add("dine-pair");
  }

  draw() {
    const { board, body } = this;
    const content = `${board.drawnAt} ${board.state.view}`;
    if (this.drawn === content) return;
    this.drawn = content;
    const curves = Object.entries(board.data.thresholds);
    body.replaceChildren(...curves.map(() => html("div")));
    curves.forEach(([key, { value, count, curve: points }], i) => {
      const [name, counted] = [board.say(`thresholds.${key}`), board.say(`thresholds.${key}_count`)];
      const panel = body.children[i];
      const rows = points.map(([threshold, n]) => [plain(threshold, 6), n]);
      const shown = board.state.view === "tables" ? table(counted, [name, counted], rows) : this.chart(panel.clientWidth, name, points, [value, count]);
      panel.append(html("h3", {}, counted), html("p", {}, board.say("thresholds.used", { name, value, count })), shown);
    });
  }

  chart(width, name, points, [value, count]) {
    const [left, right, floor] = [50, width - 18, 150];
    const marks = ticks([0, Math.max(1, points[0][1])], 4, 1);
    const [x, y] = [scale([0, points.at(-1)[0]], left, right), scale(extent(marks), floor, 8)];
    const across = ticks([0, points.at(-1)[0]], 4).filter((mark) => x(mark) <= right + 0.5);
    return picture(
      width,
      floor + 40,
      valueAxis(marks, y, left, right),
      across.map((mark) => label(x(mark), floor + 12, short(mark), "dine-tick dine-middle")),
      label((left + right) / 2, floor + 30, name, "dine-middle"),
      curve(points.map(([threshold, n]) => [x(threshold), y(n)]), "dine-state dine-strong"),
      curve([[left, y(count)], [x(value), y(count)], [x(value), floor]], "dine-tie"),
      svg("circle", { cx: x(value), cy: y(count), r: 5, class: "dine-pill" }),
    );
  }
}
