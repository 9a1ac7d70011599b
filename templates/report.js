// The page reads whole without this. It adds the filters, the buttons, and links that open.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const controls = Object.fromEntries(all(".controls [name]").map((control) => [control.name, control]));
const tiles = new Map(all(".tiles a").map((link) => [link.getAttribute("href").slice(1), link.parentElement]));
const cycles = all(".cycle").map((cycle) => [cycle, all(".question", cycle)]);
const offers = all(".offer");
const STORE = `xtask ${location.pathname}`;
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const pickName = (box) => `${box.closest(".question").id} ${box.closest(".offer").dataset.seat}`;

// What a link led to. It is shown whatever the filters say, until one of them changes.
let target = null;

function filter({ opening }) {
  const [seat, standing] = [controls.seat.value, controls.standing.value];
  const shown = { questions: 0, cycles: 0, unreadable: 0 };
  for (const [cycle, questions] of cycles) {
    const isUnreadable = cycle.dataset.standing === "unreadable";
    const waiting = questions.filter((own) => !seat || own.dataset.waiting.split("|").includes(seat));
    const fits = (!standing || cycle.dataset.standing === standing) && (isUnreadable || waiting.length > 0);
    for (const question of questions) {
      question.hidden = !(waiting.includes(question) || question.contains(target) || cycle === target && !fits);
    }
    tiles.get(cycle.id).hidden = !fits;
    cycle.hidden = !(fits || cycle.contains(target));
    if (opening && fits && (seat || standing)) cycle.open = true;
    if (fits) shown[isUnreadable ? "unreadable" : "cycles"] += 1;
    if (fits) shown.questions += waiting.length;
  }
  for (const offer of offers) offer.hidden = Boolean(seat) && offer.dataset.seat !== seat;
  const unknown = shown.unreadable ? ` ${count(shown.unreadable, "cycle")} could not be read.` : "";
  document.querySelector(".shown").textContent = seat
    ? `Waiting for ${seat}: ${count(shown.questions, "question")} in ${count(shown.cycles, "cycle")}.${unknown}`
    : standing && `${count(shown.cycles + shown.unreadable, "cycle")}.`;
}

function fillInName() {
  for (const signer of all(".signer")) {
    signer.dataset.blank ??= signer.textContent;
    signer.textContent = controls.name.value.trim() || signer.dataset.blank;
  }
}

// A command names its own question, or once that is picked, all that its seat picked in the cycle.
function fillInPicks(cycle) {
  const boxes = all(".pick input", cycle);
  for (const box of boxes) {
    const offer = box.closest(".offer");
    const picked = boxes.filter((own) => own.checked && own.closest(".offer").dataset.seat === offer.dataset.seat);
    offer.querySelector(".ids").textContent = (box.checked ? picked : [box]).map((own) => own.value).join(" ");
  }
}

async function copy(button) {
  const code = button.previousElementSibling;
  const say = (text) => (document.querySelector(".said").textContent = text);
  button.closest(".offer").querySelector(".naming")?.remove();
  if (code.querySelector(".signer") && !controls.name.value.trim()) {
    const label = Object.assign(document.createElement("label"), { className: "naming notice" });
    const input = Object.assign(document.createElement("input"), { dir: "auto" });
    label.append("Nothing was copied, as a line without a name does not approve. Your name: ", input);
    button.parentElement.before(label);
    return input.focus();
  }
  let copied = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // The clipboard is closed to pages that are not served securely.
    getSelection().selectAllChildren(code);
    copied = document.execCommand("copy");
  }
  button.firstChild.textContent = copied ? "Copied" : "Selected";
  say(`${button.firstChild.textContent}: ${code.textContent}`);
  setTimeout(() => (button.firstChild.textContent = "Copy"), 2000);
}

function reveal(hash, { scrolling }) {
  let name = hash.slice(1);
  try {
    // A link may be typed, or passed on, with other escapes than ours.
    name = document.getElementById(name) ? name : decodeURIComponent(name).split("/").map(encodeURIComponent).join("/");
  } catch {}
  target = document.getElementById(name);
  filter({ opening: false });
  if (!target?.closest(".cycle")) return;
  for (let outer = target; outer; outer = outer.parentElement) if (outer.matches("details")) outer.open = true;
  if (scrolling) target.scrollIntoView();
  setTimeout(() => (target?.querySelector(":scope > summary") ?? target)?.focus({ preventScroll: true }));
}

function save() {
  const values = Object.fromEntries(Object.entries(controls).map(([name, control]) => [name, control.value]));
  try {
    sessionStorage.setItem(STORE, JSON.stringify({ ...values, picks: all(".pick input:checked").map(pickName) }));
  } catch {
    // Where storage is closed, only a reload forgets.
  }
}

function restore() {
  let stored = {};
  try {
    stored = JSON.parse(sessionStorage.getItem(STORE)) ?? {};
  } catch {}
  for (const [name, control] of Object.entries(controls)) {
    control.value = stored[name] ?? "";
    // A newer report may lack that seat.
    if (control.selectedIndex === -1) control.value = "";
  }
  for (const box of all(".pick input")) box.checked = Boolean(stored.picks?.includes(pickName(box)));
  if (stored.picks?.length) for (const [cycle] of cycles) fillInPicks(cycle);
  if (stored.name) fillInName();
  filter({ opening: true });
}

function showAgain(source) {
  const again = source.open && source.querySelector(":scope > .again");
  if (!again) return;
  const text = document.getElementById(again.firstElementChild.getAttribute("href").slice(1)).cloneNode(true);
  text.removeAttribute("id");
  again.replaceWith(text);
}

for (const element of all(".controls, .pick, .line button")) element.hidden = false;
document.addEventListener("input", ({ target: input }) => {
  if (input.closest(".naming")) controls.name.value = input.value;
  if (input.closest(".pick")) fillInPicks(input.closest(".cycle"));
  else if (input.matches("input")) fillInName();
  else {
    target = null;
    filter({ opening: true });
  }
  save();
});
document.addEventListener("click", ({ target: clicked }) => {
  if (clicked.closest(".line button")) copy(clicked.closest("button"));
  if (clicked.closest('a[href^="#"]')) reveal(clicked.closest("a").hash, { scrolling: false });
});
document.addEventListener("toggle", (event) => showAgain(event.target), true);
addEventListener("hashchange", () => reveal(location.hash, { scrolling: true }));
addEventListener("beforeprint", () => cycles.forEach(([cycle]) => (cycle.open = true)));
restore();
reveal(location.hash, { scrolling: true });
