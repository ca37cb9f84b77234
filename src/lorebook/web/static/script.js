// Every page works without this. It adds shortcuts, results as you type, and the results of slow work.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];
const shortcuts = document.getElementById("shortcuts");
const isTyping = (element) => element.matches("textarea, select, input:not([type=checkbox])");

function step(by) {
  const rows = all("[data-row]");
  const at = rows.findIndex((row) => row.closest("li").contains(document.activeElement));
  rows[Math.max(0, Math.min(rows.length - 1, at + by))]?.focus();
}

function press(key) {
  const target = all("[data-key]").find((each) => each.dataset.key === key);
  if (target) isTyping(target) ? target.focus() : target.click();
  else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  else if (key === "x") document.activeElement.closest("li")?.querySelector("[type=checkbox]")?.click();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing) return;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
    target.form.requestSubmit(target.form.querySelector("button"));
  } else if (key === "Escape" && isTyping(target)) {
    target.blur();
  } else if (shortcuts?.checked && !isTyping(target) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    // A key that is held down must not approve one draft after another.
    if ((!event.repeat || "jk".includes(key)) && press(key)) event.preventDefault();
  }
});

if (shortcuts) {
  shortcuts.checked = localStorage.shortcuts !== "off";
  shortcuts.onchange = () => (localStorage.shortcuts = shortcuts.checked ? "on" : "off");
}

for (const each of all("[data-key]")) each.setAttribute("aria-keyshortcuts", each.dataset.key);

document.getElementById("all")?.addEventListener("change", ({ target }) => {
  for (const box of all("[name=draft]")) box.checked = target.checked;
});

async function fetchPart(id, address, options) {
  const response = await fetch(address, { headers: { Accept: "text/html", "X-Refresh": "1" }, ...options });
  return new DOMParser().parseFromString(await response.text(), "text/html").getElementById(id);
}

for (const form of all("[data-live]")) {
  let timer, request;
  const update = async () => {
    const fields = new URLSearchParams(new FormData(form));
    const isPost = form.method === "post";
    request?.abort();
    request = new AbortController();
    const options = { signal: request.signal, ...(isPost && { method: "POST", body: fields }) };
    const part = await fetchPart(form.dataset.live, isPost ? form.action : `?${fields}`, options).catch(() => null);
    if (!part) return;
    document.getElementById(part.id).replaceWith(part);
    document.getElementById("announcer").textContent = part.dataset.announce;
    if (!isPost) history.replaceState(null, "", `?${fields}`);
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, 90);
  });
}

async function follow(id) {
  for (let part = document.getElementById(id); part?.hasAttribute("data-pending"); ) {
    await new Promise((resume) => setTimeout(resume, 300));
    part = await fetchPart(id, location.href);
    if (part && !part.hasAttribute("data-pending")) document.getElementById(id).replaceWith(part);
  }
}

for (const part of all("[data-pending]")) follow(part.id);
