const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const textOf = (nodes) => nodes.map((node) => node.textContent).join(" ").toLowerCase();

const NO_FILTER = { search: "", track: "", without: [] };
const BY_REASON = "reason:";
// Payloads and commands are left out: they name tracks and tasks that the step is not about.
const SEARCHED = ":scope > :is(summary, p) > :is(a, small), dd:is(.check, .problem, .field, .expected, .actual, .said)";
const boxes = all("#filters [type=checkbox]");
const searchTexts = new Map();

function chosen() {
  const without = boxes.filter((box) => !box.checked).map((box) => box.value);
  return { search: one("#search").value, track: one("#track").value, without };
}

function choose({ search, track, without }) {
  one("#search").value = search;
  one("#track").value = track;
  for (const box of boxes) box.checked = !without.includes(box.value);
  filter();
}

function matches(step, word) {
  if (word.startsWith(BY_REASON)) return step.dataset.reason === word.slice(BY_REASON.length);
  if (!searchTexts.has(step)) {
    const heading = all(":scope > summary > small", step.parentElement);
    searchTexts.set(step, textOf([...heading, ...all(SEARCHED, step)]));
  }
  return searchTexts.get(step).includes(word);
}

function filter() {
  const { search, track, without } = chosen();
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const narrowed = words.length > 0 || track !== "" || without.length > 0;
  const steps = all(".step");
  for (const step of steps) {
    const isInTrack = track === "" || step.parentElement.dataset.track === track;
    const isWanted = isInTrack && !without.includes(step.dataset.standing);
    step.hidden = !isWanted || !words.every((word) => matches(step, word));
  }
  for (const storyboard of all(".storyboard")) {
    storyboard.hidden = narrowed && !storyboard.querySelector(".step:not([hidden])");
    storyboard.open = narrowed;
  }
  one("#shown").value = `${steps.filter((step) => !step.hidden).length} of ${steps.length} shown`;
}

// Each entry of the history keeps its own filters, so Back and Forward bring them back.
const remember = () => history.replaceState(chosen(), "");

function arrive() {
  const [name, query] = location.hash.slice(1).split("?");
  const target = document.getElementById(name);
  const isReturn = history.state !== null;
  if (isReturn) {
    choose(history.state);
  } else if (query) {
    const asked = new URLSearchParams(query);
    const search = asked.has("reason") ? BY_REASON + asked.get("reason") : "";
    choose({ ...NO_FILTER, search, track: asked.get("track") ?? "" });
  } else if (target?.hidden) {
    choose(NO_FILTER);
  }
  for (let node = target; node && !node.hidden; node = node.parentElement) {
    if (node.tagName === "DETAILS") node.open = true;
  }
  if (!isReturn) target?.scrollIntoView();
  remember();
}

// A link to where the page already is starts no navigation, but the filters may have changed.
document.addEventListener("click", (event) => {
  if (event.target.closest("a")?.href !== location.href) return;
  event.preventDefault();
  history.replaceState(null, "");
  arrive();
});
addEventListener("popstate", arrive);
one("#filters").addEventListener("submit", (event) => event.preventDefault());
one("#filters").addEventListener("input", () => {
  filter();
  remember();
});
one("#failures").addEventListener("click", () => {
  const without = boxes.map((box) => box.value).filter((standing) => standing !== "failed");
  choose({ ...chosen(), without });
  remember();
});
one("#clear").addEventListener("click", () => {
  choose(NO_FILTER);
  remember();
});

one("#theme").addEventListener("click", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
});

async function copy(command) {
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    return true;
  } catch {
    return document.execCommand("copy"); // a page on plain HTTP has no navigator.clipboard
  }
}

for (const button of all(".copy")) {
  button.addEventListener("click", async () => {
    const isCopied = await copy(button.parentElement.nextElementSibling);
    button.textContent = isCopied ? "Copied" : "Selected: press Ctrl+C";
    setTimeout(() => (button.textContent = "Copy"), 4000);
  });
}

// Bring each reply's first marked field into view as its card opens.
document.addEventListener("toggle", ({ target }) => {
  for (const pre of all(":scope > .pair pre", target)) {
    pre.scrollTop = (pre.querySelector("mark")?.offsetTop ?? 0) - 120;
  }
}, true);

// The bar's height depends on how its controls wrap. Rows keep that far from the top.
function measureBar() {
  one("#steps").style.setProperty("--bar", `${one("#filters").offsetHeight}px`);
}
new ResizeObserver(measureBar).observe(one("#filters"));

filter();
measureBar();
arrive();
