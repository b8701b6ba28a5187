// Keys. An element with `data-key` answers to that key; those of the current item come first.

const items = () => [...document.querySelectorAll("[data-item]")];
const current = () => document.querySelector("[data-item].current");
let place = { path: location.pathname, index: -1 };

function mark(item) {
  current()?.classList.remove("current");
  item?.classList.add("current");
}

function move(step) {
  const all = items();
  const item = all[Math.max(0, Math.min(all.length - 1, all.indexOf(current()) + step))];
  item?.focus();
  document.dispatchEvent(new Event("moved"));
}

// After a change, the item that took the old one's place is current. An inbox always has one.
function restore() {
  const all = items();
  const typing = document.activeElement.matches("[data-live] *");
  const index = place.path === location.pathname && !typing ? place.index : -1;
  const least = document.querySelector("[data-inbox]") ? 0 : -1;
  mark(all[Math.min(Math.max(index, least), all.length - 1)]);
}

function press(key) {
  const item = current();
  const box = item?.querySelector("[type=checkbox]");
  const selector = `[data-key="${CSS.escape(key)}"]`;
  let target = item?.querySelector(selector) ?? document.querySelector(`${selector}:not([data-item] *)`);
  if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (key === "x" && box) box.click();
  else if (key === "e" && item?.dataset.edit) location.assign(item.dataset.edit);
  else if (!target) return false;
  else if (target.matches("input")) target.select(), target.focus();
  else if (target.ariaDisabled) target.click(); // which hold.js turns away
  else {
    // With nothing ticked, a key of the bulk bar means the current item.
    if (target.matches(".bulk *") && !target.form.querySelector("[name^=id]:checked")) {
      if (!box) return false;
      box.checked = true;
      if (key === "p" && "pinned" in item.dataset) target = target.form.querySelector("[value=unpin]");
    }
    target.click();
  }
  return true;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const inField = target.matches("input:not([type=checkbox]), textarea, select");
  if (event.isComposing) return;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    target.form?.querySelector("button.primary")?.click();
  } else if (inField) {
    if (key === "Escape" || (key === "ArrowDown" && target.type === "search")) {
      event.preventDefault();
      target.blur();
      if (key === "ArrowDown") items()[0]?.focus();
    }
  } else if (key === "Enter" && target.matches("[data-item], body")) {
    current()?.querySelector("a.words")?.click();
  } else if (!event.ctrlKey && !event.metaKey && !event.altKey) {
    // A key that is held down must not settle a whole inbox.
    if ((!event.repeat || "jk".includes(key)) && press(key)) event.preventDefault();
  }
});

document.addEventListener("focusin", ({ target }) => {
  const item = target.closest("[data-item]");
  if (item) mark(item);
});
document.addEventListener("swapping", () => {
  place = { path: location.pathname, index: items().indexOf(current()) };
});
document.addEventListener("swapped", restore);
restore();
