// The page's side of the message API in docs/advice.md. An answer only fills the form, so the server checks it as usual.

function inputsOf(question) {
  return [...question.querySelectorAll("[name]")];
}

function ticks(input) {
  return input.type === "radio" || input.type === "checkbox";
}

// A value, a list of values, or for a matrix an object by row; null takes the answer back.
function fill(question, answer) {
  const id = question.dataset.question;
  const byRow = answer !== null && typeof answer === "object" && !Array.isArray(answer);
  const inputs = inputsOf(question);
  for (const input of inputs) {
    const given = byRow ? answer[input.name.slice(id.length + 1)] : answer;
    const values = [given ?? []].flat().map((value) => (value === true ? "yes" : String(value)));
    if (ticks(input)) input.checked = values.includes(input.value);
    else input.value = values[inputs.indexOf(input)] ?? "";
  }
  inputs.at(-1).dispatchEvent(new Event("input", { bubbles: true }));
}

function entered(question) {
  const inputs = inputsOf(question);
  const values = inputs.filter((input) => (ticks(input) ? input.checked : input.value)).map((input) => input.value);
  const several = inputs.length > 1 && inputs.some((input) => input.type !== "radio" || input.name !== inputs[0].name);
  return several ? values : (values[0] ?? null);
}

export async function mount(root, host) {
  const frame = root.querySelector("iframe");
  const form = root.closest("form");
  const { data, answers } = JSON.parse(frame.dataset.given);
  const all = [...(form?.querySelectorAll("[data-question]") ?? [])];
  const questions = new Map(all.filter((one) => answers.includes(one.dataset.question)).map((one) => [one.dataset.question, one]));
  const each = (read) => Object.fromEntries([...questions].map(([id, question]) => [id, read(question)]));
  // A sandboxed frame has no origin to name.
  const send = (message) => frame.contentWindow.postMessage(message, "*");
  const start = (state) => send({ type: "start", data, state, answers: each(entered) });
  const refuse = (message) => send({ type: "refused", message });

  // One save at a time, and of those that wait only the newest.
  let saving = Promise.resolve();
  let newest = null;
  const handlers = {
    log: ({ name, part, detail }) => host.log(name, part ?? null, detail ?? null),
    save(message) {
      newest = message;
      saving = saving.then(async () => {
        if (newest !== message) return;
        await host.act(message.state ?? null).then(() => send({ type: "saved" }), (error) => refuse(error.message));
      });
    },
    answer: ({ question, value }) =>
      questions.has(question) ? fill(questions.get(question), value ?? null) : refuse(`${question} is not among the answers.`),
    submit: () => form?.requestSubmit(),
    resize: ({ height }) => (frame.height = Math.min(4000, Math.max(20, Number(height) || 0))),
  };
  addEventListener("message", ({ source, data: message }) => {
    if (source === frame.contentWindow && Object.hasOwn(handlers, message?.type)) handlers[message.type](message);
  });
  form?.addEventListener("refused", () => send({ type: "errors", errors: each((one) => one.querySelector(".error").textContent) }));
  for (const question of questions.values()) question.classList.add("in-frame");

  await new Promise((resolve) => {
    frame.addEventListener("load", resolve, { once: true });
    frame.src = frame.dataset.address;
  });
  start(host.state);
  return { replay: (events) => start(events.findLast((event) => event.type === "action")?.detail.request ?? null) };
}
