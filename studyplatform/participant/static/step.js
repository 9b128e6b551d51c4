import { Clock, countDown } from "./clock.js";
import { logEvent } from "./events.js";
import { enhance, keepDraft } from "./inputs.js";
import { save, showProblems } from "./saving.js";
import { prepare, revealInTime } from "./shown.js";
import { watch } from "./signals.js";

const form = document.querySelector("form[data-step]");
const words = JSON.parse(form.dataset.words);
const clock = new Clock(Number(form.dataset.seconds));
const step = {
  id: form.dataset.step,
  words,
  log: (type, part, detail) => logEvent({ step: step.id, type, part, detail, seconds: Number(clock.seconds.toFixed(3)) }),
};
const forgetDraft = keepDraft(form);
const signals = watch(form, step);
let saving = false;

async function submit(timedOut) {
  if (saving) return;
  saving = true;
  const answer = await save(form, clock, words, timedOut, signals());
  if (answer.next) {
    forgetDraft();
    // Replacing the page leaves no earlier step for the Back button.
    location.replace(answer.next);
  } else {
    showProblems(form, answer.notice, answer.errors);
    form.dispatchEvent(new Event("refused"));
    // A timeout that the server refuses is tried again, but not at once.
    setTimeout(() => (saving = false), timedOut ? 1000 : 0);
  }
}

enhance(form);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (form.querySelector(".onward button").ariaDisabled !== "true") submit(false);
});

await prepare(form, step).catch((error) => {
  showProblems(form, words.moved_on);
  reportError(error);
});
form.classList.add("ready");
countDown(form, clock, words, () => submit(true));
revealInTime(form, step, clock);
await clock.start();
