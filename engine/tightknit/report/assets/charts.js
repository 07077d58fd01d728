// Line charts: a sampler's traces, or precision against recall.
function ticks(low, high, count, least) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(least, power * [1, 2, 5, 10].find((factor) => power * factor >= rough));
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step + 1e-9) - first + 1).map(
    (at) => +((first + at) * step).toPrecision(12),
  );
}

function drawChart(chart, width) {
  const { lines, shares, burnIn } = chart;
  const last = shares ? 1 : Math.max(2, ...lines.map((line) => line.x.at(-1)));
  // A chain's first sweeps lie far from the rest, and would flatten it.
  const values = lines.flatMap((line) =>
    line.y.filter((y, at) => y !== null && (shares || line.x[at] > burnIn / 5)),
  );
  let [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const slack = (high - low) / 12 || 1;
  [low, high] = shares ? [0, Math.min(1, high * 1.05 || 1)] : [low - slack, high + slack];
  const text = (value) => (shares ? `${+(100 * value).toPrecision(3)}%` : value.toLocaleString("en-US"));
  const heights = ticks(low, high, 5, values.every(Number.isInteger) && !shares ? 1 : 0);
  const height = shares ? Math.min(440, width * 0.9) : 230;
  const [left, top] = [widest(heights.map(text)) + 10, 26];
  const [w, h] = [width - left - 16, height - top - 38];
  const across = (x) => left + (w * x) / last;
  const up = (y) => top + h - (h * (y - low)) / (high - low);
  const tint = (line, at) => colour(line.colour ?? at);
  const curves = lines.map((line, at) => {
    const points = line.x.flatMap((x, step) =>
      line.y[step] === null ? [] : [`${across(x).toFixed(1)} ${up(line.y[step]).toFixed(1)}`],
    );
    const d = points.length ? `M${points.join("L")}${points.length === 1 ? "h3" : ""}` : "";
    return svg(`path.curve.${tint(line, at)}${shares ? ".bold" : ""}`, { d });
  });
  const box = { x: left, y: top, width: w, height: h };
  const pointer = explain(svg("rect", box, { fill: "transparent" }), (share) => {
    const nearest = (line) =>
      line.x.reduce(
        (best, x, at) => (Math.abs(x - share * last) < Math.abs(line.x[best] - share * last) ? at : best),
        0,
      );
    const readings = lines.map((line) => `${line.name}: ${text(line.y[nearest(line)] ?? NaN)}`);
    return [`${chart.x} ${text(lines[0].x[nearest(lines[0])])}`, ...readings].join("\n");
  });
  const drawing = picture(
    width,
    height,
    `${chart.title} by ${chart.x.toLowerCase()}`,
    svg("text", { y: 12, style: "font-size:13px;font-weight:600" }, chart.title),
    burnIn > 0 && svg("rect.shade", box, { width: across(burnIn) - left }),
    heights.map((y) => [
      svg("path.grid", { d: segment([left, up(y)], [left + w, up(y)]) }),
      svg("text.muted", { x: left - 8, y: up(y), dy: "0.35em", "text-anchor": "end" }, text(y)),
    ]),
    ticks(0, last, 5, shares ? 0 : 1).map((x) =>
      svg("text.muted", { x: across(x), y: top + h + 16, "text-anchor": "middle" }, text(x)),
    ),
    svg("text.muted", { x: left + w / 2, y: height - 4, "text-anchor": "middle" }, chart.x),
    svg("svg", box, { viewBox: `${left} ${top - 1} ${w} ${h + 2}`, style: "overflow:hidden" }, curves),
    pointer,
  );
  const legend = lines.map((line, at) => html("span", html(`i.swatch.${tint(line, at)}`), line.name));
  return [drawing, lines.length > 1 && html("div.legend", legend)];
}
