// Says how many papers a bulk action would touch.

document.addEventListener("change", ({ target }) => {
  const form = target.closest("#papers");
  if (!form) return;
  const label = form.querySelector("#selected-count");
  const ticked = form.querySelectorAll("[name=paper_ids]:checked").length;
  const count = form.elements.all_matching?.checked ? label.dataset.total : ticked;
  label.textContent = count ? label.dataset.wording.replace("{count}", count) : "";
});
