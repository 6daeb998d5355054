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

const GONE = "The workbench does not answer. This page goes on when it is back.";
const RESTARTED = "The workbench was restarted. Open the new address that it printed in another tab, and come back here.";

function notify(text) {
  byId("notice").hidden = !text;
  if (text && byId("notice").textContent !== text) byId("notice").textContent = text;
}

// The text at a place, or why there is none.
async function ask(place, patience) {
  try {
    const reply = await fetch(withToken(place), { signal: AbortSignal.timeout(patience) });
    if (reply.status === 401) return { trouble: RESTARTED };
    return reply.status > 500 ? { trouble: GONE } : { text: await reply.text() };
  } catch (error) {
    return { trouble: GONE, isSlow: error.name === "TimeoutError" };
  }
}

// It asks until it is answered, since a tunnel may come back. Null if the page no longer has that part.
async function fetchPart(id, isWanted = () => true) {
  for (let patience = 8000, wasCut = false; isWanted(); wasCut = true) {
    const { text, trouble, isSlow } = await ask(address, patience);
    if (trouble || wasCut) notify(trouble);
    if (!trouble) return new DOMParser().parseFromString(text, "text/html").getElementById(id);
    if (isSlow) patience *= 2;
    await pause(700);
  }
}

const keyOf = (node) => node.getAttribute?.("id") ?? node.dataset?.key ?? node.getAttribute?.("action") ?? node.getAttribute?.("href");

// Makes `old` like `fresh`. What is in both stays in place, and so keeps the focus, its tick and a selection.
function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.data === fresh.data || (old.data = fresh.data));
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const left = [...old.childNodes];
  for (const node of [...fresh.childNodes]) {
    const isSame = (one) => one.nodeName === node.nodeName && keyOf(one) === keyOf(node);
    const place = (keyOf(node) ? left : left.slice(0, 1)).findIndex(isSame);
    if (place < 0) {
      old.insertBefore(node, left[0] ?? null);
      continue;
    }
    for (const gone of left.splice(0, place)) gone.remove();
    update(left.shift(), node);
  }
  for (const gone of left) gone.remove();
}

async function keepLive() {
  while (byId("live")?.dataset.every) {
    await pause(Number(byId("live").dataset.every));
    const fresh = await fetchPart("live");
    if (!fresh) return location.reload();
    if (!document.querySelector("[aria-busy]")) update(byId("live"), fresh);
  }
}

function setUpPlayback(slider, button) {
  async function show() {
    const wanted = slider.value;
    address.searchParams.set("step", wanted);
    address.searchParams.delete("skip");
    history.replaceState(null, "", address);
    const frame = await fetchPart("frame", () => slider.value === wanted);
    if (slider.value !== wanted) return;
    if (frame) byId("frame").replaceWith(frame);
    else location.reload();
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
  const mark = () => document.body.classList.toggle("edited", isChanged(text));
  mark();
  text.addEventListener("input", mark);
  // Within the workbench the draft is kept, and only a closed tab would lose it.
  let staysHere = false;
  for (const kind of ["submit", "click"]) {
    document.addEventListener(kind, ({ target }) => (staysHere ||= kind === "submit" || !!target.closest("a, #notice button")), true);
  }
  addEventListener("beforeunload", (event) => isChanged(text) && !staysHere && event.preventDefault());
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

// What is typed stays in this tab until it is sent, so it outlasts a restart of the workbench.
const draftOf = (form) => `draft ${address.pathname} ${address.searchParams.get("what")} ${(form.dataset.sendsTo ??= form.getAttribute("action"))}`;
const fieldsOf = (form) => [...form.elements].filter((one) => one.name && one.matches("input, textarea, select"));
const isTick = (field) => ["radio", "checkbox"].includes(field.type);
const heldBy = (field) => (isTick(field) ? field.checked : field.value);
const asServed = new Map([...document.forms].flatMap(fieldsOf).map((one) => [one, heldBy(one)]));
const isChanged = (field) => heldBy(field) !== asServed.get(field);

// A field that was left alone may have changed at the server since. A hidden one says which version a change was made to.
function contentsOf(form) {
  const isKept = (one) => {
    const shown = one.name.startsWith("was_") && fieldsOf(form).filter(({ name }) => name === one.name.slice(4));
    return shown ? shown.some(isChanged) : one.type === "hidden" || isChanged(one);
  };
  return JSON.stringify(fieldsOf(form).map((one) => [one.name, isKept(one) ? heldBy(one) : null]));
}

function restoreDraft(form) {
  const values = JSON.parse(sessionStorage[draftOf(form)] ?? "[]");
  const earlier = fieldsOf(form).flatMap((field) => {
    const place = values.findIndex(([name]) => name === field.name);
    const value = place < 0 ? null : values.splice(place, 1)[0][1];
    return value === null || value === heldBy(field) ? [] : [[field, value]];
  });
  if (earlier.every(([field]) => field.type === "hidden")) return;
  for (const [field, value] of earlier) field[isTick(field) ? "checked" : "value"] = value;
  notify("The form holds what you typed here earlier and did not send. ");
  const clear = Object.assign(document.createElement("button"), { className: "plain", textContent: "Forget it" });
  clear.addEventListener("click", () => (sessionStorage.removeItem(draftOf(form)), location.assign(withToken(address))));
  byId("notice").append(clear);
}

document.addEventListener("input", ({ target: { form } }) => {
  if (form?.method === "post") sessionStorage[draftOf(form)] = contentsOf(form);
});

let cleared = null; // the form that is sent again, now that the workbench is known to answer
document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post" || event.defaultPrevented || form === cleared) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const { trouble, isSlow } = await ask("/alive", 3000);
  if (trouble && !isSlow) {
    form.ariaBusy = null;
    return notify(`Nothing was sent, and what you typed is kept. ${trouble === GONE ? "The workbench does not answer: try again when it is back." : trouble}`);
  }
  sessionStorage.removeItem(draftOf(form));
  form.setAttribute("action", withToken(form.getAttribute("action")));
  if (submitter?.hasAttribute("formaction")) submitter.formAction = withToken(submitter.getAttribute("formaction"));
  cleared = form;
  form.requestSubmit(submitter);
  cleared = null;
  for (let seconds = 1; form.ariaBusy; seconds++) {
    await pause(1000);
    if (seconds > 2) notify(form.ariaBusy && `Sent. Waiting for the answer: ${seconds} s.`);
  }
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
document.querySelectorAll("form[method=post]").forEach(restoreDraft);
keepLive();
if (byId("step")) setUpPlayback(byId("step"), byId("play"));
if (byId("editor")) setUpEditor(byId("editor").elements.text);
