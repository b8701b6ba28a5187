// When other items move under the pointer or the keys, their buttons wait until they can be read.

const READING_MS = 900;
const BUTTONS = "main :is([data-item] button, .bulk button, button.small, button.danger)";
const SUBJECTS = "main :is([name=id], [name^='id@'], [name=proposal], [type=hidden][name=member], button.small)";
let timer, shown = view(), filtering = false;

function view() {
  const subjects = [...document.querySelectorAll(SUBJECTS)].map((field) => field.value).join();
  return { path: location.pathname, subjects };
}

function hold() {
  for (const button of document.querySelectorAll(BUTTONS)) button.ariaDisabled = "true";
  clearTimeout(timer);
  timer = setTimeout(release, READING_MS);
}

function release() {
  for (const button of document.querySelectorAll("main [aria-disabled]")) button.ariaDisabled = null;
}

document.addEventListener("swapped", () => {
  const before = shown;
  shown = view();
  const replaced = before.subjects && before.subjects !== shown.subjects && before.path === shown.path;
  if (replaced && !filtering) hold();
  filtering = false;
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("form[method=post] button");
  if (button?.ariaDisabled) hold(); // whoever keeps pressing is not reading
  if (button && (button.ariaDisabled || event.detail > 1)) event.preventDefault();
});

// Whoever ticks, types or moves to an item has chosen what to look at.
document.addEventListener("input", ({ target }) => {
  filtering = Boolean(target.form?.matches("[data-live]"));
  release();
});
document.addEventListener("moved", release);
