// Charts over time, which share a cursor. uPlot is a global, from a classic script.

import { h, patch, svg } from "./dom.js";
import { clock, duration, figure } from "./words.js";

const { uPlot } = globalThis;

export const DASH = [4, 3];

const colours = new Map();
addEventListener("themechange", () => colours.clear());

/** A canvas cannot read light-dark(), so an element resolves it. */
export function resolve(token, opacity = 1) {
  if (!colours.has(token)) {
    const probe = document.body.appendChild(h("span"));
    probe.style.color = `var(${token})`;
    colours.set(token, getComputedStyle(probe).color);
    probe.remove();
  }
  return colours.get(token).replace("rgb(", "rgba(").replace(")", `, ${opacity})`);
}

export const axis = (options) => ({
  stroke: () => resolve("--muted"),
  font: `11px ${getComputedStyle(document.body).fontFamily}`,
  grid: { stroke: () => resolve("--line"), width: 1 },
  ticks: { show: false },
  gap: 6,
  ...options,
});

function lonePoints(values) {
  const known = (index) => typeof values[index] === "number";
  return [...values.keys()].filter((index) => known(index) && !known(index - 1) && !known(index + 1));
}

const legendEntry = (line, index) => h("span", {},
  svg("svg", { class: ["key", line.colour.slice(2)], viewBox: "0 0 14 2", "aria-hidden": true },
    svg("path", { d: "M0 1h14", "stroke-dasharray": line.dashed && DASH.join(" ") })),
  `${line.label} `,
  h("strong", {}, figure(line.values[index])));

export class Charts {
  #windowS;
  #caption;
  #timeLabel;
  #plots = new Map();
  #shown = null;
  #pointedIndex = null;

  /**
   * `caption` is the element that says which moment the figures are of.
   * A chart that is not of the clock's time has no window, and `timeLabel` puts its times into words.
   */
  constructor(windowS, caption, timeLabel) {
    this.#timeLabel = timeLabel;
    this.#windowS = windowS;
    this.#caption = caption;
    addEventListener("themechange", () => this.#shown && this.draw(...this.#shown));
  }

  /**
   * `charts` maps each figure.chart to its lines, {label, colour, values, filled?, dashed?, isFine?}. A fine line's axis may end below 1.
   * Only their values may differ between calls. A figure that is left out is forgotten.
   */
  draw(steps, charts) {
    this.#shown = [steps, charts];
    for (const [element, { plot, observer }] of this.#plots) {
      if (charts.has(element)) continue;
      observer.disconnect();
      plot.destroy();
      this.#plots.delete(element);
    }
    for (const [element, lines] of charts) {
      const columns = [steps.at, ...lines.map((line) => line.values)];
      if (this.#plots.has(element)) this.#plots.get(element).plot.setData(columns);
      else this.#plots.set(element, this.#createPlot(element.querySelector(".chart-plot"), lines, columns));
    }
    this.#showValues();
  }

  #showValues() {
    const [{ at, step_s: stepS }, charts] = this.#shown;
    const index = this.#pointedIndex ?? at.length - 1;
    for (const [element, lines] of charts) {
      patch(element.querySelector(".chart-values"), lines.map((line) => legendEntry(line, index)));
    }
    const moment = this.#pointedIndex === null ? "the latest" : `at ${(this.#timeLabel ?? clock)(at[index])}`;
    patch(this.#caption, `, in steps of ${stepS < 60 ? duration(stepS) : `${stepS / 60} min`}; figures are ${moment}`);
  }

  #point(index) {
    if (index === this.#pointedIndex) return;
    this.#pointedIndex = index;
    this.#showValues();
  }

  #createPlot(frame, lines, columns) {
    const windowS = this.#windowS;
    const size = () => ({ width: frame.clientWidth, height: frame.clientHeight });
    const plot = new uPlot({
      ...size(),
      padding: [8, 16, 0, 0],
      ...(this.#timeLabel && { tzDate: (at) => uPlot.tzDate(new Date(at * 1000), "Etc/UTC") }),
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { show: false }, sync: { key: "charts" } },
      scales: {
        x: { range: ({ data: [at] }) => [windowS ? at.at(-1) - windowS : at[0], at.at(-1)] },
        y: { range: (_plot, _least, most) => [0, Math.max(lines[0].isFine && most ? 0 : 1, most * 1.15)] },
      },
      axes: [
        axis({ size: 24, space: (_plot, _axis, _from, _to, width) => (windowS > 60 && width < 480 ? 48 : 72), grid: { show: false }, values: (_plot, times, _axis, _space, stepS) => times.map((at) => this.#timeLabel?.(at) ?? clock(at).slice(0, stepS < 60 ? 8 : 5)) }),
        axis({ size: 46, space: 28, values: (_plot, values) => values.map(figure) }),
      ],
      series: [{}, ...lines.map((line) => ({
        stroke: () => resolve(line.colour),
        fill: line.filled ? () => resolve(line.colour, 0.12) : undefined,
        dash: line.dashed ? DASH : undefined,
        width: 1.25,
        // A step with requests between idle ones has no line to lie on.
        points: { show: false, size: 3, fill: () => resolve(line.colour), filter: ({ data }, series) => lonePoints(data[series]) },
      }))],
      hooks: { setCursor: [({ cursor }) => this.#point(cursor.idx ?? null)] },
    }, columns, frame);
    const observer = new ResizeObserver(() => plot.setSize(size()));
    observer.observe(frame);
    return { plot, observer };
  }
}
