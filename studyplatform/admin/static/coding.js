// Keyboard shortcuts. A digit chooses in the list of grades whose turn it is, and hands the turn to the next entry.
const form = document.querySelector("#codes");
const entries = [...form.querySelectorAll(".entry:not(.code)")];
const isOpen = (entry) => !entry.querySelector(":checked") && !entry.querySelector("[inputmode]")?.value;
let turn = null;

function give(entry) {
  turn?.classList.remove("turn");
  turn = entry;
  turn?.classList.add("turn");
}

function moveTo(entry) {
  const input = entry?.querySelector(":checked") ?? entry?.querySelector("input");
  (input ?? form.querySelector("button")).focus({ preventScroll: entry === entries[0] || !entry });
  if (input?.inputMode) input.select();
}

form.addEventListener("focusin", ({ target }) => {
  if (entries.includes(target.closest(".entry"))) give(target.closest(".entry"));
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const keyed = [...form.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === event.key.toLowerCase());
  const grade = /^[1-9]$/.test(event.key) && turn?.querySelectorAll("[type=radio]")[event.key - 1];
  const after = entries.slice(entries.indexOf(turn) + 1);
  if (keyed) keyed.click();
  else if (grade) {
    grade.checked = true;
    moveTo(after.find(isOpen) ?? after[0]);
  } else if (event.key === "Enter" && !event.target.matches("a, button")) {
    if (after.some(isOpen) && !isOpen(turn)) moveTo(after.find(isOpen));
    else form.requestSubmit();
  } else return;
  event.preventDefault();
});

if (entries.length) moveTo(entries.find(isOpen) ?? entries[0]);
form.classList.add("ready");
