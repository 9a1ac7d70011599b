// The page reads whole without this. It adds the filters, the buttons, and links that open.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const controls = Object.fromEntries(all(".controls [name]").map((control) => [control.name, control]));
const tiles = new Map(all(".tiles a").map((link) => [link.getAttribute("href").slice(1), link.parentElement]));
const cycles = all(".cycle").map((cycle) => [cycle, all(".question", cycle)]);
const offers = all(".offer");
const change = document.querySelector(".change");
const STORE = `xtask ${location.pathname}`;
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const lists = (seats, seat) => Boolean(seats?.split("|").includes(seat));
const pickName = (box) => `${box.closest(".question").id} ${box.closest(".offer").dataset.seat}`;

// What a link led to. It is shown whatever the filters say, until one of them changes.
let target = null;

function tell(selector, text) {
  return Object.assign(document.querySelector(selector), { textContent: text, hidden: !text });
}

function filter({ opening }) {
  if (!cycles.length) return;
  const [seat, standing] = [controls.seat.value, controls.standing.value];
  const shown = { questions: 0, cycles: 0, unreadable: 0, later: 0 };
  for (const [cycle, questions] of cycles) {
    const isUnreadable = cycle.dataset.standing === "unreadable";
    const waiting = questions.filter((own) => !seat || lists(own.dataset.waiting, seat));
    const stands = !standing || cycle.dataset.standing === standing;
    const fits = stands && (isUnreadable || waiting.length > 0);
    if (stands) shown.later += questions.filter((own) => lists(own.dataset.later, seat)).length;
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
  const also = lists(change?.dataset.waiting, seat) ? "the change, and " : "";
  const later = shown.later ? ` The author must first mend ${shown.later} more.` : "";
  const summary = seat
    ? `Waiting for ${seat}: ${also}${count(shown.questions, "question")} in ${count(shown.cycles, "cycle")}.${later}${unknown}`
    : standing && `${count(shown.cycles + shown.unreadable, "cycle")}.`;
  document.querySelector(".shown").textContent = summary;
  const only = [seat && `to what waits for ${seat}`, standing && `to cycles that are ${standing}`].filter(Boolean);
  tell(".filtered", summary && `This is not the whole report: it is filtered ${only.join(", and ")}. ${summary}`);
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

function readable(escaped) {
  try {
    return decodeURIComponent(escaped);
  } catch {
    return escaped;
  }
}

function reveal(hash, { scrolling }) {
  const name = hash.slice(1);
  // A link may be typed, or passed on, with other escapes than ours.
  target = document.getElementById(name) ?? document.getElementById(readable(name).split("/").map(encodeURIComponent).join("/"));
  filter({ opening: false });
  const isLost = name && !target;
  const lost = tell(".lost", isLost ? `This report has nothing at ${readable(hash)}. It may have been renamed or retired, or belong to another report.` : "");
  if (isLost) setTimeout(() => lost.focus());
  if (!target?.closest(".cycle, .change")) return;
  for (let outer = target; outer; outer = outer.parentElement) if (outer.matches("details")) outer.open = true;
  if (scrolling) target.scrollIntoView();
  setTimeout(() => (target?.querySelector(":scope > summary") ?? target)?.focus({ preventScroll: true }));
}

// The last part that begins above the top of the window, or else the first, and how far above.
function place() {
  const parts = all("header, .change, .cycle, .question").filter((part) => part.checkVisibility());
  const part = parts.findLast((own) => own.getBoundingClientRect().top <= 1) ?? parts[0];
  const folds = all("details", part).map((fold) => fold.open);
  return { hash: location.hash, id: part.id, top: part.getBoundingClientRect().top, folds: part.matches(".cycle") ? [] : folds, open: all(".cycle[open]").map((own) => own.id) };
}

// A browser returns to a distance from the top, where something else stands once folds have shut.
function returnTo({ id, top, folds, open }) {
  for (const [cycle] of cycles) cycle.open = open.includes(cycle.id);
  const part = document.getElementById(id);
  if (!part?.checkVisibility()) return reveal(location.hash, { scrolling: true });
  all("details", part).slice(0, folds.length).forEach((fold, number) => showAgain(Object.assign(fold, { open: folds[number] })));
  scrollBy(0, part.getBoundingClientRect().top - top);
}

function remember(name, value) {
  try {
    sessionStorage.setItem(`${STORE} ${name}`, JSON.stringify(value));
  } catch {
    // Where storage is closed, only a reload forgets.
  }
}

function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`${STORE} ${name}`)) ?? {};
  } catch {
    return {};
  }
}

function save() {
  const values = Object.fromEntries(Object.entries(controls).map(([name, control]) => [name, control.value]));
  remember("controls", { ...values, picks: all(".pick input:checked").map(pickName) });
}

function restore() {
  const stored = recall("controls");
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
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.closest(".naming")) return;
  event.preventDefault();
  const button = event.target.closest(".offer").querySelector(".line button");
  button.focus();
  copy(button);
});
document.addEventListener("toggle", (event) => showAgain(event.target), true);
addEventListener("hashchange", () => reveal(location.hash, { scrolling: true }));
addEventListener("pagehide", () => remember("place", place()));

const unfolded = [];
addEventListener("beforeprint", () => {
  unfolded.push(...all("details:not([open])"));
  for (const fold of unfolded) showAgain(Object.assign(fold, { open: true }));
});
addEventListener("afterprint", () => unfolded.splice(0).forEach((fold) => (fold.open = false)));

restore();
reveal(location.hash, { scrolling: true });
const left = recall("place");
if (left.hash === location.hash && performance.getEntriesByType("navigation")[0].type !== "navigate") {
  returnTo(left);
  // The browser's own return comes as late as this.
  addEventListener("load", () => setTimeout(returnTo, 0, left));
}
