// Shows the tooltip of the hovered element, and highlights the block's other accesses to the same cell.
const tip = document.getElementById("tip");
let highlighted = [];

document.addEventListener("pointerover", ({ target, clientX, clientY }) => {
  const { tip: text, cell } = target.dataset ?? {};
  highlighted.forEach((box) => box.classList.remove("highlighted"));
  highlighted = cell ? target.closest("svg").querySelectorAll(`[data-cell="${cell}"]`) : [];
  highlighted.forEach((box) => box.classList.add("highlighted"));

  tip.hidden = !text;
  tip.textContent = text ?? "";
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${Math.min(clientY + 16, innerHeight - tip.offsetHeight)}px`;
});
