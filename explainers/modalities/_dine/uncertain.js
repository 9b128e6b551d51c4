// Part 4: the uncertain actions, each opening its contrastive text.

import { colour, glyph, html, icon, line, shape, token } from "./drawing.js";
import { clamp } from "./numbers.js";
import { Timeline } from "./timeline.js";

export class Uncertain extends Timeline {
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
