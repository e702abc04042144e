const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Shows progress, then puts the feedback in its place.
async function follow(status) {
  for (const start = Date.now(); ; ) {
    try {
      const progress = await (await fetch(status.dataset.progress)).json();
      if (progress.done) {
        const html = await (await fetch("./")).text();
        const page = new DOMParser().parseFromString(html, "text/html");
        document.getElementById("work").replaceWith(page.getElementById("work"));
        return;
      }
      status.textContent = progress.text;
      await pause(Math.max(progress.wait, Math.min((Date.now() - start) / 20, 10_000)));
    } catch {
      await pause(3000); // the server may be restarting
    }
  }
}
document.querySelectorAll("[data-progress]").forEach(follow);

document.querySelector("[data-limit]")?.addEventListener("change", ({ target }) => {
  const isTooLarge = target.files[0]?.size > Number(target.dataset.limit);
  target.setCustomValidity(isTooLarge ? target.dataset.tooLarge : "");
  target.reportValidity();
});

for (const form of document.querySelectorAll("[data-marking]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const next = form.nextElementSibling.querySelector("[name=points], a");
    next.focus(); // at once, so that fast typing lands in the right field
    next.select?.();
    next.scrollIntoView({ block: "center" });
    const response = await fetch("", { method: "POST", body: new FormData(form) }).catch(() => null);
    const isText = response?.headers.get("Content-Type").startsWith("text/plain");
    form.querySelector("output").textContent = isText ? await response.text() : form.dataset.marking;
    form.className = response?.ok ? "card full" : "card none";
  });
}

if (document.querySelector("[data-refresh]")) setTimeout(() => location.reload(), 2000);

if (document.getElementById("registered")) {
  (window.opener || window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
}
