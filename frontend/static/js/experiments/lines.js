// Lines over any quantity. uPlot is a global, from a classic script.

import { axis, DASH, resolve } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { figure } from "../lib/words.js";
import { fit } from "./fitting.js";
import { legend, look } from "./words.js";

const HEIGHT = 230;
const LOGARITHMIC = 3;
const MOST_DOTS = 40;
const LABEL_PX = 52;

function labelled(label, options) {
  const plain = axis({ values: (_plot, values) => values.map((value) => (value === null ? "" : figure(value))), ...options });
  return { ...plain, label, labelFont: plain.font, labelSize: 18 };
}

function line(values, index, all) {
  const { colour, isBroken } = look(index);
  const stroke = () => resolve(`--${colour}`);
  // A line that a later one would hide becomes a pale band round it.
  if (all.slice(index + 1).some((later) => later.every((value, at) => value === values[at]))) {
    return { stroke: () => resolve(`--${colour}`, 0.35), width: 9, points: { show: false } };
  }
  return { stroke, width: 1.75, dash: isBroken ? DASH : undefined, points: { show: values.length <= MOST_DOTS, size: 5, fill: stroke } };
}

export function lines({ title, x, series, x_label: xLabel, y_label: yLabel, log_x: logX, log_y: logY }, signal) {
  const names = Object.keys(series);
  const frame = h("div", { class: "lines-plot", role: "img", "aria-label": `${title}: ${yLabel} by ${xLabel}` });
  const options = (width) => ({
    width,
    height: HEIGHT,
    padding: [8, 20, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, ...(logX && { distr: LOGARITHMIC, log: 2 }) },
      y: logY ? { distr: LOGARITHMIC } : { range: (_plot, _least, most) => [0, most * 1.1 || 1] },
    },
    axes: [
      labelled(xLabel, { size: 24, grid: { show: false }, ...(logX && { filter: thinned }) }),
      labelled(yLabel, { size: 48, ...(logY && { splits: (_plot, _axis, least, most) => powersOfTen(least, most) }) }),
    ],
    series: [{}, ...Object.values(series).map(line)],
  });

  let plot;
  fit(frame, signal, (width) => {
    if (plot) plot.setSize({ width, height: HEIGHT });
    else plot = new uPlot(options(width), [x, ...Object.values(series)], frame);
  });
  addEventListener("themechange", () => plot?.redraw(), { signal });
  signal.addEventListener("abort", () => plot?.destroy());
  return h("div", { class: "drawing" }, legend(names), frame);
}

/** uPlot labels every power of two, however little room there is. The last is always kept. */
function thinned(plot, splits) {
  const stride = Math.ceil((splits.length * LABEL_PX) / plot.width);
  return splits.map((value, index) => ((splits.length - 1 - index) % stride === 0 ? value : null));
}

function powersOfTen(least, most) {
  const first = Math.ceil(Math.log10(least));
  return Array.from({ length: Math.floor(Math.log10(most)) - first + 1 }, (_, index) => 10 ** (first + index));
}
