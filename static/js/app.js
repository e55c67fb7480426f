// Behaviour that every page shares, switched on by data attributes.

const toastBox = document.getElementById("toast");
let toastTimer;

function toast(text) {
  toastBox.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toastBox.textContent = ""), 2000 + 60 * text.length);
}

async function copy(text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // A lab server on plain HTTP is no secure context, so it has no clipboard API.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    addEventListener("copy", fill, { once: true }); // on the window, so that it has the last word
    document.execCommand("copy");
  }
  toast(toastBox.dataset.copied);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}

function focusFirstProblem(root) {
  root.querySelector("[data-focus], [aria-invalid=true]")?.focus();
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target);
  const copier = target.closest("[data-copy]");
  if (copier) copy(copier.dataset.copy);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-check-all]")) {
    for (const box of target.form.querySelectorAll(`[type=checkbox][name="${target.dataset.checkAll}"]:enabled`)) {
      box.checked = target.checked;
    }
  }
  if (target.matches("[data-submit-on-change]")) target.form.requestSubmit();
});

document.addEventListener(
  "submit",
  (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // Safari ends a composition before the keydown that confirmed it, and marks that one with 229.
  if (event.isComposing || event.keyCode === 229) return;
  if (key === "Enter" && !event.shiftKey && target.matches("[data-enter-submits]")) {
    event.preventDefault();
    target.form.requestSubmit();
  } else if (key === "Escape") {
    target.closest("details.menu[open]")?.querySelector("summary").focus();
    closeMenus(null);
  } else if (key === "/" && !target.matches("input, textarea, select")) {
    const box = document.querySelector("[data-main-input]");
    if (box) event.preventDefault();
    box?.focus();
  }
});

document.addEventListener("htmx:afterSettle", ({ target }) => focusFirstProblem(target));
document.addEventListener("htmx:sendError", ({ target }) => {
  if (!target.closest("[data-quiet]")) toast(toastBox.dataset.offline);
});
document.addEventListener("htmx:responseError", ({ target }) => {
  if (!target.closest("[data-quiet]")) toast(toastBox.dataset.failed);
});
// A refusal is one sentence for the top of the page, which may be scrolled out of sight, so it floats instead.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.getResponseHeader("HX-Retarget") !== "#messages") return;
  detail.shouldSwap = detail.isError = false;
  toast(new DOMParser().parseFromString(detail.serverResponse, "text/html").body.textContent.trim());
});

focusFirstProblem(document);
