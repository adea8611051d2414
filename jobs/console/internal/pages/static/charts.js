// Draws each element that has a data-chart attribute: see chart in chart.go.
"use strict";

const plots = new Map();

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const count = new Intl.NumberFormat("en", { notation: "compact" }).format;

function milliseconds(ms) {
  const [size, unit] = ms >= 60000 ? [60000, "min"] : ms >= 1000 ? [1000, "s"] : [1, "ms"];
  return `${Number((ms / size).toPrecision(3))} ${unit}`;
}

// Bars are stacked by drawing running totals, the tallest first.
function stacked(series) {
  let total = series[0].values.map(() => 0);
  return series.map((s) => ({ ...s, values: (total = total.map((sum, i) => sum + s.values[i])) })).reverse();
}

const chartOf = (element) => JSON.parse(element.dataset.chart);
const seriesOf = (chart) => (chart.bars ? stacked(chart.series) : chart.series);
const columnsOf = (chart) => [chart.times, ...seriesOf(chart).map((s) => s.values)];

function tooltip(element, format) {
  const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
  return {
    init: [(plot) => plot.over.append(tip)],
    setCursor: [({ cursor: { idx, left }, over }) => {
      tip.hidden = idx == null;
      if (tip.hidden) return;
      const chart = chartOf(element);
      const lines = chart.series.filter((s) => s.values[idx] != null).map((s) => `${s.name}: ${format(s.values[idx])}`);
      tip.textContent = [chart.labels[idx], ...lines].join("\n");
      tip.style.left = `${left > over.clientWidth / 2 ? left - tip.offsetWidth - 12 : left + 12}px`;
    }],
  };
}

function draw(element) {
  const chart = chartOf(element);
  const step = chart.times[1] - chart.times[0];
  const axis = { stroke: () => colour("muted"), font: `11px ${getComputedStyle(element).fontFamily}`, ticks: { show: false } };
  const look = (paint) => chart.bars
    ? { fill: paint, width: 0, paths: uPlot.paths.bars({ size: [0.72] }), points: { show: false } }
    : { stroke: paint, width: 1.5, spanGaps: true, points: { show: true, size: 3, width: 0, fill: paint } };

  plots.set(element, new uPlot({
    width: element.clientWidth,
    height: element.clientHeight,
    padding: [10, 14, 0, 0],
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), site.zone),
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    hooks: tooltip(element, chart.bars ? (n) => n.toLocaleString("en") : milliseconds),
    scales: {
      x: { range: (_, first, last) => [first - step / 2, last + step / 2] },
      y: { range: (_, __, max) => [0, Math.max(max * 1.08, 4)] },
    },
    axes: [
      { ...axis, size: 28, space: 70, grid: { show: false }, values: [[86400, "{MMM} {D}"], [1, "{HH}:{mm}"]] },
      {
        ...axis,
        size: chart.bars ? 44 : 60,
        space: 36,
        grid: { stroke: () => colour("line"), width: 1 },
        values: (_, ticks) => ticks.map((tick) => (chart.bars ? count : milliseconds)(tick)),
      },
    ],
    series: [{}, ...seriesOf(chart).map((s) => look(() => colour(s.colour)))],
  }, columnsOf(chart), element));
  plots.get(element).drawnFrom = element.dataset.chart;
}

// drawNew draws each chart that is new. One that is there gets its new data in
// place, so that its tooltip outlasts a refresh.
function drawNew() {
  for (const [element, plot] of plots) {
    if (!element.isConnected) {
      plot.destroy();
      plots.delete(element);
    } else if (element.dataset.chart !== plot.drawnFrom) {
      plot.drawnFrom = element.dataset.chart;
      plot.setData(columnsOf(chartOf(element)));
    }
  }
  for (const element of document.querySelectorAll("[data-chart]")) {
    if (!plots.has(element)) draw(element);
  }
}

drawNew();
document.addEventListener("morphed", drawNew);
addEventListener("resize", () => {
  plots.forEach((plot, element) => plot.setSize({ width: element.clientWidth, height: element.clientHeight }));
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plots.forEach((plot) => plot.redraw()));
