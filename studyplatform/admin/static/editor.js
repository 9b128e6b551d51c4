// What a script adds to the editor: links save first, and a list of pairs always has a spare row.
const form = document.querySelector("#sheet");
let isChanged = Boolean(form?.querySelector("[role=alert]"));

form?.addEventListener("input", ({ target }) => (isChanged ||= !target.name.endsWith(".new")));
form?.addEventListener("submit", () => (isChanged = false));
addEventListener("beforeunload", (event) => isChanged && event.preventDefault());

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/admin/']");
  if (!link || !isChanged || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if ("discards" in link.dataset) return void (isChanged = false);
  event.preventDefault();
  form.elements._then.value = link.getAttribute("href");
  form.requestSubmit();
});

// A row's inputs are named by its place, and the next row's by the place after that.
function addSpare(row) {
  const { spare } = row.dataset;
  const next = spare.replace(/\d+$/, (place) => Number(place) + 1);
  const copy = row.cloneNode(true);
  for (const element of [copy, ...copy.querySelectorAll("*")]) {
    for (const { name, value } of element.attributes) {
      if (["name", "id", "for", "aria-describedby", "data-spare"].includes(name) || element.name === "_do") {
        element.setAttribute(name, value.replace(spare, next));
      }
    }
    if (element.matches("input:not([type]), textarea")) element.value = "";
  }
  delete row.dataset.spare;
  row.after(copy);
}
form?.addEventListener("input", ({ target }) => {
  if (target.parentElement.dataset.spare) addSpare(target.parentElement);
});

// The preview stays in the condition that was last chosen.
const condition = document.querySelector("[data-remembered]");
if (condition) {
  const key = `preview:${location.pathname}`;
  condition.addEventListener("change", () => sessionStorage.setItem(key, condition.value));
  const index = [...condition.options].findIndex((option) => option.value === sessionStorage.getItem(key));
  if (index > 0) {
    condition.selectedIndex = index;
    const query = new URLSearchParams(new FormData(condition.form));
    frames.preview.location.replace(`${condition.form.action}?${query}`);
  }
}
