// The question box, and the parts of a finished answer that unfold.

import "./stream/follower.js";

const composer = document.getElementById("composer");

if (composer) {
  const { client_request_id: requestId, profile, question } = composer.elements;
  const showDestination = () => {
    document.getElementById("destination").textContent = profile.selectedOptions[0].dataset.destination;
  };
  // Sending the same form twice is one submission; once anything in it changes, it is another.
  composer.addEventListener("input", () => {
    requestId.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
    showDestination();
  });
  addEventListener("pageshow", showDestination); // the browser may have restored another choice
  question.setSelectionRange(question.value.length, question.value.length);
}

/** Shows a verdict's reason and source under its own paragraph, so the reader keeps their place. */
function unfoldVerdict(mark) {
  const wasOpen = mark.getAttribute("aria-expanded") === "true";
  const answer = mark.closest(".answer");
  answer.querySelector(".check-detail")?.remove();
  answer.querySelector(".verdict[aria-expanded=true]")?.setAttribute("aria-expanded", "false");
  if (wasOpen) return;
  const detail = document.querySelector(`${mark.hash} .check-detail`).cloneNode(true);
  const block = mark.closest("p, li, table, h3, h4, h5, h6");
  block.insertAdjacentElement(block.matches("li") ? "beforeend" : "afterend", detail);
  htmx.process(detail);
  mark.setAttribute("aria-expanded", "true");
  document.getElementById("announcer").textContent = detail.textContent;
}

document.addEventListener("click", (event) => {
  const mark = event.target.closest("a.verdict");
  if (!mark) return;
  event.preventDefault();
  unfoldVerdict(mark);
});

// The trace is fetched only while it is open.
document.addEventListener(
  "toggle",
  ({ target }) => target.matches(".trace[open]") && htmx.trigger(target, "show-trace"),
  { capture: true },
);
document.addEventListener("run-progress", ({ target }) => {
  const trace = target.querySelector(".trace[open]");
  if (trace) htmx.trigger(trace, "show-trace");
});
