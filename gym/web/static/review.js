// The review page: its keys, and the reviewer's name.

const { address, byId, withToken } = workbench;
const form = byId("review");
let saving = Promise.resolve();

function askForName(naming) {
  if (localStorage.socgymReviewer && !address.searchParams.has("reviewer")) {
    address.searchParams.set("reviewer", localStorage.socgymReviewer);
    return location.replace(withToken(address));
  }
  const reply = address.searchParams.get("reply");
  if (reply) naming.append(Object.assign(document.createElement("input"), { type: "hidden", name: "reply", value: reply }));
  naming.addEventListener("submit", () => (localStorage.socgymReviewer = naming.elements.reviewer.value.trim()));
}

function write(box) {
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
}

// The page stays, or it would lose what is typed while the next one loads.
async function saveAndStay() {
  const sent = new URLSearchParams([...new FormData(form), ["stay", "yes"]]);
  let fresh;
  try {
    const answer = await fetch(withToken(form.getAttribute("action")), { method: "POST", body: sent });
    fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (!fresh.getElementById("review")) throw new Error();
    if (answer.ok) {
      address.searchParams.set("reply", new URL(answer.url).searchParams.get("reply"));
      history.replaceState(null, "", address);
    }
  } catch {
    const textContent = "The grade is not saved, since the workbench did not take it. Press Save to try again.";
    return byId("now-told").replaceChildren(Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent }));
  }
  for (const part of fresh.querySelectorAll("[id^=now-]")) byId(part.id).replaceWith(part);
  for (const name of ["failure", "explanation", "better_reply"]) {
    const box = form.elements[name];
    if (box.value === sent.get(name)) box.value = fresh.getElementById("review").elements[name].value;
  }
}

function onKey(event) {
  if (event.key === "Escape") return document.activeElement.blur();
  if (event.target.matches("textarea, select, input:not([type=radio])")) return;
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || document.querySelector("[aria-busy=true]")) return;
  if (event.key === "u") return saving.then(() => byId("undo")?.requestSubmit());
  if (!form) return;
  if (event.key === "s") return saving.then(() => byId("skip").click());
  // Any other letter begins a text, whose later letters must not be taken for keys.
  if (!/^[1-5d]$/.test(event.key)) return /^\p{L}$/u.test(event.key) && write(form.elements.explanation);
  event.preventDefault();
  form.elements.grade.value = event.key === "d" ? "drop" : event.key;
  if (!/[1-3]/.test(event.key)) return form.requestSubmit();
  write(form.elements.explanation);
  const own = (saving = saving.then(saveAndStay));
  form.dataset.saving = "yes";
  own.then(() => own === saving && delete form.dataset.saving);
}

document.addEventListener("keydown", onKey);
// Before workbench.js, which would send these forms at once.
document.addEventListener("submit", async (event) => {
  const isEarly = event.target === form && form.dataset.saving;
  if (!isEarly && event.target.id !== "news") return;
  event.preventDefault();
  event.stopPropagation();
  if (isEarly) return saving.then(() => setTimeout(() => form.requestSubmit()));
  const answer = await fetch(withToken(event.target.getAttribute("action")), { method: "POST" }).catch(() => null);
  if (answer?.ok) event.target.remove();
}, true);
if (byId("name")) askForName(byId("name"));
if (form?.elements.explanation.autofocus) write(form.elements.explanation);
