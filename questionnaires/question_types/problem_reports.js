// The server holds the reports and the rows' locks. This page draws what it last said, and the one unsaved report.
// Any element of an explanation with `data-part` shows its marks; one with `data-markable` also takes clicks and keys.

const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const newName = () => Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join("-");

export function mount(root, host) {
  const [one, all] = [(kind) => root.querySelector(kind), (kind) => [...root.querySelectorAll(kind)]];
  const [form, panel, picker, kept] = [root.closest("form"), one(".reporting"), one("select"), one("[type=hidden]")];
  const [fields, certainties, starters] = [all("[data-field]"), all("[type=radio]"), all("[data-start]")];
  const options = new Map([...picker.options].slice(1).map((option) => [option.value, option]));
  const material = form.querySelector(".material");
  const drawn = () => [...material.querySelectorAll("[data-part]")].filter((part) => options.has(part.dataset.part));
  const state = () => host.state ?? { reports: [], open: "", done: [] };
  const say = (name, gaps = {}) => panel.getAttribute(`data-say-${name}`).replace(/\{(\w+)\}/g, (_, gap) => gaps[gap]);
  const numberOf = (name) => state().reports.findIndex((report) => report.name === name) + 1;
  const isBegun = () => draft.parts.length || fields.some((field) => field.value.trim());
  let draft = JSON.parse(kept.value || "null") ?? { name: newName(), parts: [] };
  let busy = false;

  function tell(refusal, saved = "") {
    one("[data-refusal]").textContent = refusal;
    one(".saved").textContent = saved;
    if (refusal) one("[data-refusal]").scrollIntoView({ block: "nearest" });
  }

  // Why a part in this row cannot be marked now, if it cannot.
  function barred(row) {
    const { open, done } = state();
    if (!starters.length || (open && (!row || row === open))) return "";
    return done.includes(row) ? say("locked", { row }) : open ? say("finish_first", { row: open }) : say("start_first");
  }

  function drawReport(report, index) {
    const title = `${say("number", { number: index + 1 })}: ${say(report.certainty)}`;
    const places = report.parts.map((id) => options.get(id)?.textContent).join(", ");
    const text = fields.map((field) => report.texts[field.dataset.field]).filter(Boolean).join("\n");
    const item = element("li", {}, element("b", {}, title), element("span", {}, places), element("span", { dir: "auto" }, text));
    if (!state().done.includes(report.row)) {
      const onclick = () => {
        if (isBegun() && draft.name !== report.name) return tell(say("unsaved"));
        take(report);
        fields[0]?.focus();
      };
      const ariaLabel = `${say("edit")}: ${say("number", { number: index + 1 })}`;
      item.append(element("button", { type: "button", className: "secondary", ariaLabel, onclick }, say("edit")));
    }
    return item;
  }

  function draw() {
    const { reports, open, done } = state();
    const reported = new Set(reports.flatMap((report) => report.parts));
    for (const part of drawn()) {
      const chosen = draft.parts.includes(part.dataset.part);
      part.classList.toggle("chosen", chosen);
      part.classList.toggle("reported", reported.has(part.dataset.part));
      if ("markable" in part.dataset) Object.assign(part, { role: "button", ariaPressed: chosen });
    }
    for (const row of material.querySelectorAll("[data-row]")) row.classList.toggle("under-review", row.dataset.row === open);
    for (const [id, option] of options) option.hidden = option.disabled = draft.parts.includes(id) || Boolean(barred(option.dataset.row));
    for (const starter of starters) {
      const row = starter.dataset.start;
      Object.assign(starter, { ariaCurrent: row === open, ariaDisabled: row !== open && Boolean(open || done.includes(row)) });
      starter.lastChild.textContent = done.includes(row) ? say("finished") : "";
    }
    if (starters.length) one(".draft").hidden = one(".finish-row").hidden = !open;
    one("legend").textContent = numberOf(draft.name) ? say("number", { number: numberOf(draft.name) }) : say("new");
    const chips = draft.parts.map((id) => {
      const part = options.get(id)?.textContent;
      const onclick = () => (toggle(id), picker.focus());
      return element("li", {}, element("button", { type: "button", ariaLabel: say("remove", { part }), onclick }, part, " ×"));
    });
    one(".chosen-parts").replaceChildren(...chips);
    one(".filed").hidden = !reports.length;
    one(".filed ol").replaceChildren(...reports.map(drawReport));
    for (const field of fields.filter((field) => field.list)) {
      const used = new Set(reports.map((report) => report.texts[field.dataset.field]).filter(Boolean));
      field.list.replaceChildren(...[...used].map((value) => element("option", { value })));
    }
    picker.value = "";
    kept.value = JSON.stringify(draft);
    kept.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Puts a filed report into the form, or with none a blank one.
  function take(report) {
    draft = { name: report?.name ?? newName(), parts: [...(report?.parts ?? [])] };
    for (const field of fields) field.value = report?.texts[field.dataset.field] ?? "";
    for (const certainty of certainties) certainty.checked = certainty.value === report?.certainty;
    tell("");
    draw();
  }

  function toggle(id) {
    if (busy) return;
    const [chosen, count] = [draft.parts.includes(id), Number(panel.dataset.mostParts)];
    const full = draft.parts.length >= count ? say("too_many_parts", { count }) : "";
    const refusal = chosen ? "" : barred(options.get(id).dataset.row) || full;
    tell(refusal);
    if (refusal) return;
    draft.parts = chosen ? draft.parts.filter((part) => part !== id) : [...draft.parts, id];
    host.log(chosen ? "unmark" : "mark", id);
    draw();
  }

  async function send(request, then) {
    if (busy) return;
    busy = true;
    // What is typed while a report is on its way would be wiped with it.
    for (const field of fields) field.readOnly = true;
    try {
      await host.act(request);
      tell("");
      draw();
      then();
    } catch (error) {
      tell(error.message);
    }
    for (const field of fields) field.readOnly = false;
    busy = false;
  }

  const reveal = (wanted) => drawn().find(wanted)?.dispatchEvent(new Event("reveal", { bubbles: true }));
  const markable = (event) => {
    const id = event.target.closest("[data-markable]")?.dataset.part;
    return panel.isConnected && options.has(id) ? id : null;
  };
  material.addEventListener("click", (event) => markable(event) && toggle(markable(event)));
  material.addEventListener("keydown", (event) => {
    if (markable(event) && [" ", "Enter"].includes(event.key)) {
      event.preventDefault();
      event.target.click();
    }
  });
  picker.addEventListener("change", () => {
    const id = picker.value;
    picker.value = "";
    if (id) toggle(id);
  });
  // Enter in a line of text would otherwise end the whole step.
  panel.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault());
  one("[data-clear]").addEventListener("click", () => busy || take(null));
  one("[data-file]").addEventListener("click", () => {
    const texts = Object.fromEntries(fields.map((field) => [field.dataset.field, field.value]));
    const certainty = certainties.find((radio) => radio.checked)?.value ?? "";
    send({ do: "file", ...draft, certainty, texts }, () => {
      const number = numberOf(draft.name);
      take(null);
      tell("", say("saved", { number }));
    });
  });
  for (const starter of starters) {
    const row = starter.dataset.start;
    const show = () => reveal((part) => options.get(part.dataset.part).dataset.row === row);
    starter.addEventListener("click", () => (state().done.includes(row) ? show() : send({ do: "start", row }, show)));
  }
  one("[data-finish]")?.addEventListener("click", () => {
    if (isBegun()) return tell(say("unsaved"));
    const next = () => (starters.find((starter) => starter.ariaDisabled !== "true") ?? starters[0]).focus();
    send({ do: "finish", row: state().open }, next);
  });
  // Capturing puts this before the page's own handler.
  const holdBack = (event) => {
    if (!busy && (!isBegun() || one(".draft").hidden)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    tell(say("unsaved"));
  };
  form.addEventListener("submit", holdBack, { capture: true });
  draw();
}
