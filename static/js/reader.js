// The reader: opening it beside the page, finding the highlight, zooming, and acting on selected text.

const MAX_QUOTE_IN_QUESTION = 600;
const panel = document.getElementById("panel");
const tooNarrowForBoth = matchMedia("(max-width: 64rem)");
let opener = null;
let zoomed = false;

function showHighlight(reader) {
  reader.classList.toggle("zoomed", zoomed);
  reader.querySelector("[data-zoom]")?.setAttribute("aria-pressed", zoomed);
  const body = reader.querySelector(".reader-body");
  const mark = body.querySelector(".marks rect, mark");
  if (!mark) return;
  // Not scrollIntoView, which would also move the answer beside it.
  const [target, frame] = [mark, body].map((element) => element.getBoundingClientRect());
  body.scrollBy(target.left - frame.left - 24, target.top - frame.top - frame.height / 3);
}

/** Opening and closing the panel rewraps the page; keep the link that was clicked where the eye left it. */
function keepInPlace(element, change) {
  const before = element?.getBoundingClientRect().top;
  change();
  if (element?.isConnected) scrollBy(0, element.getBoundingClientRect().top - before);
}

function openPanel(link) {
  opener?.removeAttribute("aria-current");
  opener = link;
  opener.setAttribute("aria-current", "true");
  if (!panel.open) keepInPlace(opener, () => (tooNarrowForBoth.matches ? panel.showModal() : panel.show()));
  panel.querySelector(".reader-body").focus({ preventScroll: true });
}

function closePanel() {
  keepInPlace(opener, () => panel.close());
}

function selectedText(body) {
  const selection = getSelection();
  if (selection.isCollapsed || !body?.contains(selection.getRangeAt(0).commonAncestorContainer)) return "";
  // Not selection.toString(), which breaks every printed line, even in the middle of a word.
  return selection.getRangeAt(0).toString().replace(/\s+/g, " ").trim();
}

document.addEventListener("htmx:afterSwap", ({ target, detail }) => {
  if (target === panel) openPanel(detail.requestConfig.elt);
  const reader = target.matches(".reader") ? target : target.querySelector(":scope > .reader");
  if (reader) showHighlight(reader);
});

panel?.addEventListener("close", () => {
  opener?.removeAttribute("aria-current");
  opener?.focus({ preventScroll: true });
});

// htmx would swallow a click that asks for a new tab.
document.addEventListener(
  "click",
  (event) => {
    if ((event.ctrlKey || event.metaKey || event.shiftKey) && event.target.closest("a[hx-get]")) event.stopPropagation();
  },
  { capture: true },
);

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-close-panel]")) closePanel();
  if (target.closest("[data-zoom]")) {
    zoomed = !zoomed;
    showHighlight(target.closest(".reader"));
  }
});

document.addEventListener("keydown", ({ key, target, altKey, metaKey, shiftKey, isComposing }) => {
  if (key === "Escape" && panel?.open && !isComposing) closePanel();
  if (altKey || metaKey || shiftKey || zoomed || target.matches("input") || !target.closest(".reader")) return;
  const link = document.getElementById({ ArrowLeft: "previous-page", ArrowRight: "next-page" }[key]);
  if (link && !link.hasAttribute("aria-disabled")) {
    link.focus();
    link.click();
  }
});

document.addEventListener("selectionchange", () => {
  const reader = document.querySelector(".reader");
  if (!reader) return;
  const [body, tools] = [".reader-body", ".selection-tools"].map((selector) => reader.querySelector(selector));
  const text = selectedText(body);
  tools.hidden = !text;
  tools.querySelector("[data-copy]").dataset.copy = `“${text}”\n${body.dataset.reference}`;
  const ask = tools.querySelector("[data-ask]");
  const question = new URLSearchParams({ question: `“${text.slice(0, MAX_QUOTE_IN_QUESTION)}”\n` });
  if (ask) ask.href = `${ask.dataset.ask}&${question}`;
});

document.addEventListener("copy", (event) => {
  const text = selectedText(document.querySelector(".sheet"));
  if (!text) return;
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
});

document.querySelectorAll(".reader").forEach(showHighlight);
