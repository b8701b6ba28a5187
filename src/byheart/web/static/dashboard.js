// Sends forms without leaving the page. The server renders everything; this only swaps it in.

const $ = (selector, within = document) => within.querySelector(selector);
const TYPING_MS = 120;
const POLL_MS = 1500;
let loading, typing, polling, fading, sending;

async function fetchPage(address, options) {
  const response = await fetch(address, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { page, response };
}

function announce(note, lasting) {
  $("#toast").replaceChildren(note);
  clearTimeout(fading);
  fading = setTimeout(() => note.remove(), lasting ? 30000 : 5000);
}

function complain(text) {
  const note = document.createElement("div");
  note.append(Object.assign(document.createElement("p"), { className: "error", textContent: text }));
  announce(note, true);
}

function swap(page, selector) {
  document.dispatchEvent(new Event("swapping"));
  $(selector).replaceWith($(selector, page));
  $("#places").replaceWith($("#places", page));
  document.title = page.title;
  document.dispatchEvent(new Event("swapped"));
  $("[autofocus]")?.focus();
  poll();
}

// A later load wins over one that is still on its way. False if the page is gone.
async function load(address, selector) {
  loading?.abort();
  loading = new AbortController();
  try {
    const { page, response } = await fetchPage(address, { signal: loading.signal });
    if (response.redirected) location.assign(response.url);
    else if (response.ok) swap(page, selector);
    else complain($("main p", page)?.textContent ?? response.statusText);
    return response.status !== 404;
  } catch (error) {
    if (error.name !== "AbortError") complain("The server does not answer. Is it still running?");
    return true;
  }
}

function poll() {
  clearTimeout(polling);
  if ($("[data-poll]")) polling = setTimeout(() => (sending ? poll() : load(location.href, "#results")), POLL_MS);
}

// Links lead on with what is chosen in the filters, without waiting for the results.
function passOn(form) {
  for (const link of document.querySelectorAll("[data-keeps]")) {
    const kept = link.dataset.keeps.split(" ").map((name) => [name, form.elements[name]?.value]);
    link.search = new URLSearchParams(kept.filter(([, value]) => value));
  }
}

function filter(form) {
  if (form.elements.q?.value) form.querySelectorAll("[data-until-search]").forEach((field) => field.remove());
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", form.getAttribute("action") + (query.size ? `?${query}` : ""));
  load(location.href, "#results");
}

async function send(form, button) {
  const data = new FormData(form, button);
  const action = form.getAttribute("action");
  if (action === "/undo") data.set("back", location.pathname + location.search);
  const body = form.enctype === "multipart/form-data" ? data : new URLSearchParams(data);
  const { page, response } = await fetchPage(action, { method: "POST", body });
  const outcome = $("#outcome", page);
  if (response.status === 413) return complain("That is too large to send. Split it into parts.");
  if (!response.ok) {
    form.elements[$(".error", page)?.dataset.argument]?.focus();
    return complain($("main p", page)?.textContent ?? response.statusText);
  }
  if (!outcome) return $("#places", page) ? swap(page, form.dataset.into ?? "main") : location.assign(response.url);
  const onward = $("#onward", page).getAttribute("href");
  if (onward !== location.pathname + location.search) history.pushState(null, "", onward);
  if (!(await load(onward, "main"))) {
    // The change has removed what the page was about.
    history.replaceState(null, "", $("#places [aria-current]").href);
    await load(location.href, "main");
  }
  announce(outcome, $("form", outcome) || outcome.textContent.length > 100);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.matches("[data-live]")) {
    event.preventDefault();
    filter(form);
  } else if (form.matches("[method=post]:not([data-plain])")) {
    event.preventDefault();
    const { ask, askFor } = form.dataset;
    if (sending || (ask && (!askFor || askFor === event.submitter?.value) && !confirm(ask))) return;
    sending = true;
    document.body.ariaBusy = "true";
    await send(form, event.submitter).catch(() => complain("The server does not answer. Is it still running?"));
    sending = false;
    document.body.ariaBusy = null;
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-all]")) {
    for (const box of target.form.querySelectorAll("[name^=id]")) box.checked = target.checked;
  } else if (target.form?.matches("[data-live]")) {
    passOn(target.form);
    clearTimeout(typing);
    typing = setTimeout(() => filter(target.form), TYPING_MS);
  } else if (target.form?.dataset.into) {
    $(target.form.dataset.into).replaceChildren(); // it answered other choices
  }
});

addEventListener("popstate", () => load(location.href, "main"));
poll();
