const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);

function filter() {
  const words = one("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const standings = all("#filters input:checked").map((box) => box.value);
  const narrowed = words.length > 0 || all("#filters [type=checkbox]:not(:checked)").length > 0;
  for (const step of all(".step")) {
    const text = words.length ? step.textContent.toLowerCase() : "";
    step.hidden = !standings.includes(step.dataset.standing) || !words.every((w) => text.includes(w));
  }
  for (const storyboard of all(".storyboard")) {
    storyboard.hidden = !storyboard.querySelector(".step:not([hidden])");
    storyboard.open = narrowed;
  }
  one("#shown").value = `${all(".step:not([hidden])").length} shown`;
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  for (let node = target; node; node = node.parentElement) {
    node.hidden = false;
    if (node.tagName === "DETAILS") node.open = true;
  }
  target?.scrollIntoView();
}

one("#filters").addEventListener("input", filter);
addEventListener("hashchange", reveal);
one("#theme").addEventListener("click", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
});
for (const button of all(".copy")) {
  button.addEventListener("click", () => {
    const command = button.parentElement.nextElementSibling;
    getSelection().selectAllChildren(command);
    navigator.clipboard?.writeText(command.textContent);
  });
}
filter();
reveal();
// Bring each reply's first marked field into view as its card opens.
document.addEventListener("toggle", ({ target }) => {
  for (const pre of all(":scope > .pair pre", target)) {
    pre.scrollTop = (pre.querySelector("mark")?.offsetTop ?? 0) - 120;
  }
}, true);
