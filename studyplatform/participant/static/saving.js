// Submits a step in the background. Until the server says that the answers are stored, they stay on screen.
import { sendEvents } from "./events.js";
import { pause, post } from "./requests.js";

export function showProblems(form, notice, errors = {}) {
  for (const question of form.querySelectorAll("[data-question]")) {
    const error = Object.hasOwn(errors, question.dataset.question) ? errors[question.dataset.question] : "";
    question.classList.toggle("invalid", Boolean(error));
    question.querySelector(":scope > .error").textContent = error;
    for (const input of question.querySelectorAll("[type=text], textarea, select")) input.ariaInvalid = Boolean(error);
  }
  const summary = form.querySelector("[data-notice]");
  summary.textContent = notice;
  const first = form.querySelector(".question.invalid");
  (first?.querySelector("[name]") ?? summary).focus({ preventScroll: true });
  (first ?? summary).scrollIntoView({ block: "center" });
}

// Gives the server's verdict, however long that takes. The times are those of the moment of submitting.
export async function save(form, clock, words, timedOut, signals) {
  const body = new URLSearchParams(new FormData(form));
  body.set("_seconds", clock.seconds.toFixed(3));
  body.set("_hidden", clock.hiddenSeconds.toFixed(3));
  for (const [name, value] of Object.entries(signals)) body.set(`_${name}`, value);
  if (timedOut) body.set("_timeout", "1");
  const status = form.querySelector(".onward [role=status]");
  const questions = [...form.querySelectorAll(".question")];
  const warn = (event) => event.preventDefault();
  const slow = setTimeout(() => (status.textContent ||= words.saving), 400);
  const events = sendEvents();
  // What is on screen has to stay what is being sent.
  for (const question of questions) question.inert = true;
  status.textContent = "";
  addEventListener("beforeunload", warn);
  let answer = null;
  for (let failures = 0; !answer; failures++) {
    // An input named "action" would hide form.action.
    answer = await post(form.getAttribute("action"), body).catch(() => null);
    if (!answer || answer.status === 429) {
      status.textContent = answer?.notice ?? words.retrying;
      answer = null;
      await pause(failures);
    }
  }
  removeEventListener("beforeunload", warn);
  clearTimeout(slow);
  if (answer.next) {
    await Promise.race([events, pause(1)]);
  } else {
    status.textContent = "";
    for (const question of questions) question.inert = false;
  }
  return answer;
}
