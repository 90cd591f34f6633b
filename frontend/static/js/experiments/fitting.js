// Drawings that are laid out in pixels.

/** Call `draw(width)` once `element` is on the page and whenever its width changes, until `signal` aborts. */
export function fit(element, signal, draw) {
  let drawn = 0;
  const observer = new ResizeObserver(() => requestAnimationFrame(() => {
    if (!signal.aborted && element.clientWidth > 0 && element.clientWidth !== drawn) draw(drawn = element.clientWidth);
  }));
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
  return element;
}
