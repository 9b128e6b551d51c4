// Runs in a participant's page that the admin shows. Explanations work, but nothing is logged or sent.
// It offers `window.still`, through which the replay's scrubber puts the page in an earlier state.
import { enhance } from "../participant/inputs.js";

const all = (selector) => [...document.querySelectorAll(selector)];
const marked = JSON.parse(document.body.dataset.marked ?? "null") ?? undefined;
const host = {
  state: null,
  marked,
  log() {},
  act: () => Promise.reject(new Error("This works in a preview of the study, and for participants.")),
};

for (const form of document.forms) {
  enhance(form);
  form.addEventListener("submit", (event) => event.preventDefault());
}
document.querySelector("[data-print]")?.addEventListener("click", () => print());

const explanations = await Promise.all(
  all("[data-script]").map(async (root) => {
    const { mount } = await import(root.dataset.script);
    const first = root.innerHTML;
    const mounted = await mount(root, { ...host });
    // A question that takes actions draws its state as it starts, so it is started again with an earlier one.
    let latest = null;
    function restart(events) {
      const state = events.findLast(({ detail }) => detail?.state !== undefined)?.detail.state ?? null;
      if (state === latest) return;
      root.innerHTML = first;
      mount(root, { ...host, state: (latest = state) });
    }
    return [root.dataset.item, mounted?.replay ? mounted : { replay: restart }];
  }),
);
for (const form of document.forms) form.classList.add("ready");
const parts = all("[data-part]").filter((part) => marked?.includes(part.dataset.part));
for (const part of parts) part.classList.add("marked");
if (parts.length) scrollTo({ top: scrollY + parts[0].getBoundingClientRect().top - innerHeight / 3 });

const ticks = (input) => input.type === "radio" || input.type === "checkbox";
const answers = all(".question [name]:not([data-script] *)").map((input) => [input, ticks(input) ? input.checked : input.value]);

// What was typed when is not logged, so the answers appear together, at the end.
function showAnswers(given) {
  for (const [input, value] of answers) {
    input[ticks(input) ? "checked" : "value"] = given ? value : ticks(input) ? false : "";
    if (input.closest(".slider")) input.dispatchEvent(new Event("input"));
  }
}

function showButtons(buttons, events) {
  const pressed = new Set(events.filter(({ type }) => type === "reveal").map(({ detail }) => detail.item));
  for (const root of all(".on-request")) {
    const { item } = root.dataset;
    let button = root.querySelector(":scope > button");
    if (!button) {
      button = Object.assign(document.createElement("button"), { type: "button", className: "secondary", textContent: buttons[item] });
      root.prepend(button);
    }
    for (const child of root.children) child.hidden = (child === button) === pressed.has(item);
  }
}

function showMedia(events, seconds) {
  for (const reference of all("details.reference")) {
    const title = reference.firstElementChild.textContent;
    reference.open = events.findLast(({ type, detail }) => type === "reference" && detail?.title === title)?.detail.open ?? false;
  }
  for (const video of all("figure > video")) {
    const { item } = video.closest("[data-item]").dataset;
    const own = events.filter(({ type, detail }) => type.startsWith("video_") && detail?.item === item);
    const playing = own.findLast(({ type }) => type !== "video_seeked")?.type === "video_play";
    const last = own.at(-1);
    video.currentTime = (Number(last?.detail.at) || 0) + (playing ? seconds - last.seconds : 0);
  }
}

let shown = null;
window.still = {
  // `events` are those of the recording up to `seconds`.
  show(recording, events, seconds) {
    const ended = recording.submitted && seconds >= recording.seconds;
    showMedia(events, seconds);
    if (shown === `${events.length} ${ended}`) return;
    shown = `${events.length} ${ended}`;
    showButtons(recording.buttons, events);
    showAnswers(ended);
    for (const [item, explanation] of explanations) {
      const own = new Set(recording.parts[item]);
      const others = new Set(Object.values(recording.parts).flat().filter((part) => !own.has(part)));
      const its = ({ type, part, detail }) => (type === "action" ? detail.item === item : !others.has(part));
      explanation.replay(events.filter(its).map((event) => ({ ...event, part: event.part || null })));
    }
  },
};
frameElement?.dispatchEvent(new Event("still"));
