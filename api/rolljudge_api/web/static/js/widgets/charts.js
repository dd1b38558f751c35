// Line charts, histograms and meters. Marks stretch with their box, and labels are ordinary text.

import { fill, h, svg } from "../dom.js";

const SIZE = 100;

/** The nearest round figure at or above `value` whose half is round too. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 4, 6, 8, 10].find((step) => step * power >= value) * power;
}

/** Runs of points with no missing value between them. */
function runs(points) {
  const found = [[]];
  for (const point of points) {
    if (point.y == null) found.push([]);
    else found.at(-1).push(point);
  }
  return found.filter((run) => run.length);
}

/**
 * `draw` takes series of `{name, colour, points: [{x, y}], area?, dashed?}`.
 * The legend gives each one's last value, or its value under the pointer.
 */
export function lineChart({ label, format, leastTop, dots = false }) {
  const legend = h("ul.legend");
  const yLabels = h("div.y-labels", { "aria-hidden": "true" });
  const xLabels = h("div.x-labels", { "aria-hidden": "true" });
  const cursor = h("div.cursor", { hidden: true });
  const marks = svg("svg", { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none", role: "img" });
  const plot = h("div.plot", { onpointermove: point, onpointerleave: () => point(null) }, marks, cursor);
  let [series, from, to, pointed] = [[], 0, 1, null];

  const across = (x) => (x - from) / (to - from);

  function point(event) {
    const box = plot.getBoundingClientRect();
    pointed = event && (event.clientX - box.left) / box.width;
    readOut();
  }

  function readOut() {
    const points = series[0]?.points ?? [];
    const distances = points.map(({ x }) => Math.abs(across(x) - pointed));
    const at = pointed == null ? points.length - 1 : distances.indexOf(Math.min(...distances));
    cursor.hidden = pointed == null || at < 0;
    if (!cursor.hidden) cursor.style.setProperty("--at", across(points[at].x));
    const readings = series.map((each) => [each, format(each.points[at]?.y)]);
    fill(legend, readings.map(([{ name, colour }, value]) => h(`li.${colour}`, `${name} `, h("b", value))));
    marks.ariaLabel = `${label}: ${readings.map(([{ name }, value]) => `${name} ${value}`).join(", ")}`;
  }

  function trace({ colour, points, area, dashed }, top) {
    const place = ({ x, y }) => `${across(x) * SIZE} ${SIZE - (y / top) * SIZE}`;
    const shapes = runs(points).map((run) => {
      const d = `M${run.map(place).join("L")}`;
      const floor = [run.at(-1), run[0]].map(({ x }) => `L${place({ x, y: 0 })}`).join("");
      return [
        area && svg("path", { class: "area", d: d + floor }),
        svg("path", { class: dashed ? "line dashed" : "line", d }),
        (dots || run.length === 1) && svg("path", { class: "dots", d: run.map((p) => `M${place(p)}h0`).join("") }),
      ];
    });
    return svg("g", { class: colour }, shapes);
  }

  /** `ticks` are pairs of x and label. The first and the last bound the chart. */
  function draw(newSeries, ticks) {
    [series, from, to] = [newSeries, ticks[0][0], ticks.at(-1)[0]];
    const top = ceiling(Math.max(leastTop, ...series.flatMap((each) => each.points.map(({ y }) => y ?? 0))));
    fill(marks, series.map((each) => trace(each, top)).reverse());
    fill(yLabels, [format(top), format(top / 2), "0"].map((text) => h("span", text)));
    fill(xLabels, ticks.map(([x, text]) => h("span", { "--at": across(x) }, text)));
    readOut();
  }

  return { element: h("div.chart", legend, yLabels, plot, xLabels), draw };
}

/** `bars` are `{name, count}`, and `ticks` are spread evenly below them. */
export function histogram(label, bars, ticks) {
  const most = Math.max(1, ...bars.map((bar) => bar.count));
  const words = bars.map(({ name, count }) => `${name}: ${count}`);
  const columns = bars.map(({ count }, at) =>
    h("span", { title: words[at], "data-some": count > 0, "--share": count / most }),
  );
  return h(
    "div.histogram",
    { role: "img", "aria-label": `${label}. ${words.join("; ")}` },
    h("div.columns", columns),
    h("div.ticks", ticks.map((tick) => h("span", tick))),
  );
}

export function meter(name, value, max, text) {
  const range = { "aria-valuenow": value ?? 0, "aria-valuemax": max, "aria-valuetext": text };
  const bar = h("div.bar", { role: "meter", "aria-label": name, "--share": (value ?? 0) / max, ...range });
  return h("div.meter", h("span", name), h("b", text), bar);
}
