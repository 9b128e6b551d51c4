// The replay's controls. still.js, in the frame, does the showing.
const root = document.querySelector("[data-recording]");
const recording = JSON.parse(root.dataset.recording);
const frame = document.querySelector("iframe");
const [slider, play, clock, speed, latest] = ["[type=range]", "[data-play]", "output", "select", "[data-latest]"].map((selector) => root.querySelector(selector));
let time = recording.seconds;
let request = null;

function describe(event) {
  if (!event) return "The step has just appeared.";
  const detail = event.type === "action" ? event.detail.request : event.detail;
  return [event.type.replaceAll("_", " "), event.part, detail && JSON.stringify(detail)].filter(Boolean).join(" · ");
}

function seek(seconds) {
  time = Math.min(Math.max(seconds, 0), recording.seconds);
  const events = recording.events.filter((event) => event.seconds <= time);
  slider.value = time;
  clock.value = slider.ariaValueText = `${time.toFixed(1)} of ${recording.seconds.toFixed(1)} s`;
  const ended = recording.submitted && time === recording.seconds;
  latest.textContent = ended ? "Submitted, with these answers." : describe(events.at(-1));
  frame.contentWindow.still?.show(recording, events, time);
}

function pause() {
  cancelAnimationFrame(request);
  request = null;
  play.textContent = "Play";
}

play.addEventListener("click", () => {
  if (request !== null) return pause();
  if (time === recording.seconds) seek(0);
  play.textContent = "Pause";
  let before = null;
  request = requestAnimationFrame(function tick(now) {
    seek(time + (speed.value * (now - (before ?? now))) / 1000);
    before = now;
    if (time === recording.seconds) pause();
    else request = requestAnimationFrame(tick);
  });
});
slider.addEventListener("input", () => {
  pause();
  // The input rounds, and its end must be the end.
  seek(recording.seconds - slider.valueAsNumber < 1e-6 ? recording.seconds : slider.valueAsNumber);
});
for (const button of root.querySelectorAll("[data-jump]")) {
  button.addEventListener("click", () => {
    pause();
    const times = recording.events.map((event) => event.seconds);
    seek(button.dataset.jump > 0 ? (times.find((at) => at > time) ?? recording.seconds) : (times.findLast((at) => at < time) ?? 0));
  });
}

function start() {
  slider.disabled = false;
  seek(time);
}
frame.addEventListener("still", start);
if (frame.contentWindow.still) start();
