// Pages are made by the server. This swaps parts of them, and adds keys.

const address = new URL(location);
if (address.searchParams.has("token")) {
  localStorage.socgymToken = address.searchParams.get("token");
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

function withToken(place) {
  const signed = new URL(place, location);
  if (signed.origin === location.origin) signed.searchParams.set("token", localStorage.socgymToken);
  return signed;
}

const byId = (id) => document.getElementById(id);
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

async function fetchPart(id) {
  const text = await (await fetch(withToken(address))).text();
  return new DOMParser().parseFromString(text, "text/html").getElementById(id);
}

async function keepLive() {
  while (byId("live")?.dataset.every) {
    await pause(Number(byId("live").dataset.every));
    const fresh = await fetchPart("live").catch(() => undefined);
    if (fresh === undefined) continue; // the tunnel may come back
    if (!fresh) return location.reload();
    for (const box of fresh.querySelectorAll("[type=checkbox]")) {
      box.checked = [...document.querySelectorAll(":checked")].some((old) => old.value === box.value);
    }
    // A button that is replaced between press and release loses its click.
    if (!byId("live").matches(":active")) byId("live").replaceWith(fresh);
  }
}

function setUpPlayback(slider, button) {
  async function show() {
    const wanted = slider.value;
    address.searchParams.set("step", wanted);
    address.searchParams.delete("skip");
    history.replaceState(null, "", address);
    const frame = await fetchPart("frame");
    if (frame && slider.value === wanted) byId("frame").replaceWith(frame);
  }
  let playing = null;
  slider.addEventListener("input", show);
  button.addEventListener("click", async () => {
    const own = (playing = playing ? null : {});
    button.textContent = own ? "Pause" : "Play";
    if (own && slider.value === slider.max) slider.value = slider.min;
    while (own && playing === own) {
      await Promise.all([show(), pause(600)]);
      if (playing !== own) return;
      if (slider.value === slider.max) return button.click();
      slider.stepUp();
    }
  });
}

function setUpEditor(text) {
  for (const row of document.querySelectorAll("[data-line]")) {
    row.addEventListener("click", () => {
      const lines = text.value.split("\n").slice(0, Number(row.dataset.line));
      const end = lines.join("\n").length;
      text.focus();
      text.setSelectionRange(end - lines.at(-1).length, end);
      text.scrollTop = (lines.length - 5) * parseFloat(getComputedStyle(text).lineHeight);
    });
  }
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
});
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.target.setAttribute("action", withToken(event.target.getAttribute("action")));
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
// Links and searches would get there without this too, by way of entry.js.
document.addEventListener("formdata", (event) => {
  if (event.target.method === "get") event.formData.set("token", localStorage.socgymToken);
}, true);
document.addEventListener("click", (event) => {
  const place = event.target.closest("a")?.getAttribute("href");
  if (!place?.startsWith("/") || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  location.assign(withToken(place));
});
addEventListener("pageshow", () => document.querySelectorAll("[aria-busy]").forEach((form) => (form.ariaBusy = null)));

globalThis.workbench = { address, byId, fetchPart, pause, withToken };
keepLive();
if (byId("step")) setUpPlayback(byId("step"), byId("play"));
if (byId("editor")) setUpEditor(byId("editor").elements.text);
