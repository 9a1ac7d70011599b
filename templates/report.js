// The page reads whole without this: it only adds the filter and the copy buttons.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const seat = document.getElementById("seat");
const signer = document.getElementById("name");

function filter() {
  let questions = 0;
  let cycles = 0;
  for (const cycle of all(".cycle")) {
    const own = all(".question", cycle);
    for (const question of own) {
      question.hidden = Boolean(seat.value) && !question.dataset.waiting.split("|").includes(seat.value);
    }
    const waiting = own.filter((question) => !question.hidden).length;
    cycle.hidden = Boolean(seat.value) && !waiting;
    document.querySelector(`[data-cycle="${cycle.id}"]`).hidden = cycle.hidden;
    questions += waiting;
    cycles += waiting ? 1 : 0;
  }
  for (const line of all(".line")) line.hidden = Boolean(seat.value) && line.dataset.seat !== seat.value;
  const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
  document.getElementById("shown").textContent =
    seat.value && `Waiting for ${seat.value}: ${count(questions, "question")} in ${count(cycles, "cycle")}.`;
}

function fillInName() {
  for (const code of all(".line code")) {
    code.dataset.blank ??= code.textContent;
    code.textContent = code.dataset.blank.replace("YOUR NAME", (blank) => signer.value.trim() || blank);
  }
}

async function copy(button) {
  const code = button.previousElementSibling;
  let copied = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // The clipboard is closed to pages that are not served securely.
    getSelection().selectAllChildren(code);
    copied = document.execCommand("copy");
  }
  button.firstChild.textContent = copied ? "Copied" : "Selected";
  document.getElementById("said").textContent = `${button.firstChild.textContent}: ${code.textContent}`;
  setTimeout(() => (button.firstChild.textContent = "Copy"), 2000);
}

function reveal(hash) {
  const cycle = document.getElementById(hash.slice(1));
  if (cycle?.matches(".cycle")) {
    cycle.open = true;
    setTimeout(() => cycle.firstElementChild.focus({ preventScroll: true }));
  }
}

for (const element of all(".controls, .line button")) element.hidden = false;
seat.addEventListener("change", filter);
signer.addEventListener("input", fillInName);
document.addEventListener("click", ({ target }) => {
  if (target.closest(".line button")) copy(target.closest("button"));
  if (target.closest(".tiles a")) reveal(target.closest("a").hash);
});
addEventListener("beforeprint", () => all(".cycle").forEach((cycle) => (cycle.open = true)));
reveal(location.hash);
