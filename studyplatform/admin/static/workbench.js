// What every page of the admin gains from a script. All its forms work without one.

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  // The clipboard is only offered over HTTPS and on localhost.
  getSelection().selectAllChildren(button.previousElementSibling);
  const copied = await navigator.clipboard?.writeText(button.dataset.copy).then(() => true, () => false);
  button.textContent = copied ? "Copied" : "Selected";
});

// Refuses here what the server would refuse only after the whole upload.
document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  const bytes = [...target.files].reduce((sum, file) => sum + file.size, 0);
  const { mostBytes, tooLarge } = document.body.dataset;
  target.setCustomValidity(bytes > Number(mostBytes) ? tooLarge : "");
  target.reportValidity();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]") && target.validity.valid) target.form.requestSubmit();
});

// An element with data-refresh is fetched again after so many seconds, for as long as its new copy has that too.
async function refresh(id) {
  const shown = () => document.getElementById(id);
  while (shown()?.dataset.refresh) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * shown().dataset.refresh));
    if (document.hidden || shown().matches(":has(:focus-visible, :active)")) continue;
    const response = await fetch(location.href, { headers: { "X-Refresh": "1" } }).catch(() => null);
    if (response?.redirected) return location.reload();
    const fresh = response?.ok && new DOMParser().parseFromString(await response.text(), "text/html").getElementById(id);
    if (!fresh) continue;
    const offsets = [...shown().querySelectorAll(".scroll")].map((one) => one.scrollLeft);
    shown().replaceWith(fresh);
    fresh.querySelectorAll(".scroll").forEach((one, index) => (one.scrollLeft = offsets[index] ?? 0));
  }
}
for (const { id } of document.querySelectorAll("[data-refresh]")) refresh(id);
