import { Clock, countDown } from "./clock.js";
import { logEvent } from "./events.js";
import { enhance, keepDraft } from "./inputs.js";
import { save, showProblems } from "./saving.js";
import { prepare } from "./shown.js";

const form = document.querySelector("form[data-step]");
const words = JSON.parse(form.dataset.words);
const clock = new Clock(Number(form.dataset.seconds));
const step = {
  id: form.dataset.step,
  words,
  log: (type, part, detail) => logEvent({ step: step.id, type, part, detail, seconds: Number(clock.seconds.toFixed(3)) }),
};
const forgetDraft = keepDraft(form);
let saving = false;

async function submit(timedOut) {
  if (saving) return;
  saving = true;
  const answer = await save(form, clock, words, timedOut);
  if (answer.next) {
    forgetDraft();
    // Replacing the page leaves no earlier step for the Back button.
    location.replace(answer.next);
  } else {
    showProblems(form, answer.notice, answer.errors);
    // A timeout that the server refuses is tried again, but not at once.
    setTimeout(() => (saving = false), timedOut ? 1000 : 0);
  }
}

enhance(form);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (form.querySelector(".onward button").ariaDisabled !== "true") submit(false);
});
document.addEventListener("visibilitychange", () => saving || step.log(document.hidden ? "tab_hidden" : "tab_shown"));

await prepare(form, step).catch((error) => {
  showProblems(form, words.moved_on);
  reportError(error);
});
form.classList.add("ready");
countDown(form, clock, words, () => submit(true));
await clock.start();
