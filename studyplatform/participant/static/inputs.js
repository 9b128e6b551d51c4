// What a script adds to inputs that already work without one.
import { keep, recall } from "./tab.js";

// The box holds the answer; the line only writes into it.
function slider(question) {
  const [line, box] = [question.querySelector("[type=range]"), question.querySelector("[type=text]")];
  const follow = () => {
    const number = Number(box.value.replace(",", "."));
    const answered = box.value.trim() !== "" && Number.isFinite(number);
    if (answered) line.value = number;
    line.classList.toggle("untouched", !answered);
    line.setAttribute("aria-valuetext", answered ? box.value : line.dataset.untouched);
  };
  const choose = () => {
    box.value = line.value;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  };
  box.addEventListener("input", follow);
  line.addEventListener("input", choose);
  // The hidden handle rests at the midpoint, so choosing that moves nothing and fires no input event.
  line.addEventListener("click", choose);
  line.addEventListener("keydown", (event) => {
    if (event.key === " " || (event.key === "Enter" && !box.value)) {
      event.preventDefault();
      choose();
    }
  });
  line.hidden = false;
  follow();
}

function exclusive(question) {
  question.addEventListener("input", ({ target }) => {
    for (const other of target.checked ? question.querySelectorAll(":checked") : []) {
      if (other !== target && ("exclusive" in other.dataset || "exclusive" in target.dataset)) other.checked = false;
    }
  });
}

// An option that is put in a new place changes places with the one that was there.
function ranking(question) {
  const places = [...question.querySelectorAll("select")];
  let before = places.map((place) => place.value);
  question.addEventListener("input", ({ target }) => {
    const other = places.find((place) => place !== target && place.value && place.value === target.value);
    if (other) other.value = before[places.indexOf(target)];
    before = places.map((place) => place.value);
  });
}

export function enhance(form) {
  form.querySelectorAll(".question.slider").forEach(slider);
  form.querySelectorAll(".question:has([data-exclusive])").forEach(exclusive);
  form.querySelectorAll(".question.ranking").forEach(ranking);
}

// Keeps what has been entered through a reload. Gives the function that forgets it.
export function keepDraft(form) {
  const inputs = [...form.querySelectorAll(".question [name]")];
  const ticks = (input) => input.type === "radio" || input.type === "checkbox";
  const key = `draft:${document.body.dataset.home}`;
  // The first step has no participant yet, and the next visitor at this computer is someone else.
  if (!document.body.dataset.home) return () => {};
  const draft = recall(key);
  if (draft?.step === form.dataset.step && draft.values.length === inputs.length) {
    inputs.forEach((input, index) => (input[ticks(input) ? "checked" : "value"] = draft.values[index]));
  }
  form.addEventListener("input", () => {
    keep(key, { step: form.dataset.step, values: inputs.map((input) => (ticks(input) ? input.checked : input.value)) });
  });
  return () => keep(key, null);
}
