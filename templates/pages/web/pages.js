const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Shows progress, and brings the page up to date whenever an attempt's state changes.
async function follow() {
  const work = () => document.getElementById("work");
  const tell = (text, where) => work().querySelectorAll(where).forEach((p) => (p.textContent = text));
  for (const start = Date.now(); work()?.dataset.state; ) {
    const { home, state, signedOut } = work().dataset;
    try {
      const response = await fetch(`${home}progress`);
      if (response.status === 403) return tell(signedOut, "[role=status]");
      const progress = await response.json();
      if (progress.state !== state) await refresh(home);
      else tell(progress.text, ".queued");
      await pause(Math.max(progress.wait ?? 0, Math.min((Date.now() - start) / 20, 10_000)));
    } catch {
      await pause(3000); // the server may be restarting
    }
  }
}

async function refresh(home) {
  const page = new DOMParser().parseFromString(await (await fetch(home)).text(), "text/html");
  if (!page.getElementById("work")) throw new Error("not the student's page");
  for (const part of document.querySelectorAll("[data-live]")) {
    const hasChosenFile = part.querySelector("[type=file]")?.value;
    if (!hasChosenFile) part.replaceWith(page.getElementById(part.id));
  }
}
follow();

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.limit) return;
  const isTooLarge = target.files[0]?.size > Number(target.dataset.limit);
  target.setCustomValidity(isTooLarge ? target.dataset.tooLarge : "");
  target.reportValidity();
});

// Marking: a letter ticks its rubric item, and the arrows go back or skip. Text fields keep theirs.
const marking = document.getElementById("mark");
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([name=points], [type=checkbox]), textarea, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const control = [...document.querySelectorAll("[data-key]")].find((x) => x.dataset.key === key);
  if (!control || (control.href && marking && !marking.contains(event.target))) return;
  event.preventDefault();
  control.click();
});
marking?.addEventListener("input", () => {
  const items = [...marking.querySelectorAll(":checked")].map((item) => Number(item.dataset.points));
  const sum = items.reduce((a, b) => a + b, Number(marking.elements.points.value.replace(",", ".")));
  const points = items.length ? Math.max(0, Math.min(sum, marking.dataset.most)) : sum;
  const language = document.documentElement.lang;
  marking.querySelector("output").value = isNaN(points) ? "–" : points.toLocaleString(language);
});

// The focus starts at what went wrong. In marking it starts at the points, with the answer in view.
const wrong = document.querySelector("[aria-invalid=true]:enabled") ?? document.querySelector(".refusal");
const first = wrong ?? marking?.elements.points;
first?.focus({ preventScroll: true });
wrong?.scrollIntoView({ block: "center" });
if (first?.name === "points") first.setSelectionRange(0, first.value.length);

if (document.querySelector("[data-refresh]")) setTimeout(() => location.reload(), 2000);

if (document.getElementById("registered")) {
  (window.opener || window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
}
