// The reordered matrix of a model, with names along its sides where they fit.
function drawMatrix({ title, rows, columns, edges }, width) {
  const [down, across] = [rows.widths.length, columns.widths.length];
  const exact = rows.names && columns.names;
  const density = (row, column) => edges[row * across + column] / (rows.widths[row] * columns.widths[column]);
  const filled = Float64Array.from(edges, (_, at) => density(Math.floor(at / across), at % across))
    .filter(Boolean)
    .sort();
  const [low, high] = [filled[Math.floor(filled.length / 20)], filled.at(-1)];
  const level = (value) =>
    high > low ? 0.04 + 0.96 * Math.max(0, Math.log(value / low) / Math.log(high / low)) ** 1.5 : 1;

  const short = (axis) => axis.names.map((name) => clip(name, 16));
  const named = exact && (width - widest(short(rows)) - 40) / across >= 9.5 && down <= 100;
  const [left, top] = named ? [widest(short(rows)) + 8, widest(short(columns)) + 8] : [0, 0];
  const room = width - left - 36;
  const cell = Math.min(room / across, named ? 20 : 720 / down);
  const [w, h] = exact ? [cell * across, cell * down] : [Math.min(room, 620), Math.min(room, 620)];
  const box = { x: left, y: top, width: w, height: h };
  const image = raster(
    down,
    across,
    "--heat",
    (r, c) => (edges[r * across + c] ? level(density(r, c)) : 0),
    box,
  );
  explain(image, (x, y) => {
    const [row, column] = [Math.floor(y * down), Math.floor(x * across)];
    const count = edges[row * across + column];
    const figures = exact
      ? count
        ? "linked"
        : "not linked"
      : `${counted(count, "edge")}, density ${percent(density(row, column))}`;
    return `${whoIsAt(rows, y, row)}\n${whoIsAt(columns, x, column)}\n${figures}`;
  });

  const marks = [
    spans(rows, h).map(({ id, from, to }) => [
      svg("path.divide", {
        d:
          segment([left, top + from], [left + w, top + from]) +
          segment([left, top + to], [left + w, top + to]),
      }),
      to - from >= 10 && axisLink(id, { x: left + w + 6, y: top + (from + to) / 2, dy: "0.35em" }),
    ]),
    spans(columns, w).map(({ id, from, to }) => [
      svg("path.divide", {
        d:
          segment([left + from, top], [left + from, top + h]) +
          segment([left + to, top], [left + to, top + h]),
      }),
      to - from >= widthOf(id) + 2 &&
        axisLink(id, { x: left + (from + to) / 2, y: top + h + 15, "text-anchor": "middle" }),
    ]),
  ];
  const small = { dy: "0.35em", style: `font-size:${Math.min(11, cell)}px` };
  const labels = named && [
    short(rows).map((name, at) =>
      svg("text", small, { x: left - 5, y: top + (at + 0.5) * cell, "text-anchor": "end" }, name),
    ),
    short(columns).map((name, at) =>
      svg(
        "text",
        small,
        { transform: `translate(${left + (at + 0.5) * cell} ${top - 5}) rotate(-90)` },
        name,
      ),
    ),
  ];
  const axes =
    data.nouns.length === 2 ? `${capital(data.nouns[0])}s go down, ${data.nouns[1]}s across. ` : "";
  const bins = exact
    ? ""
    : `A bin spans about ${[rows, columns].map((axis) => whole(sum(axis.widths) / axis.widths.length)).join(" × ")} nodes. `;
  const numbered = spans(rows, h).length ? "The numbers are group ids." : "";
  return [
    title && html("h3", title),
    picture(
      left + w + 36,
      top + h + 22,
      "The matrix, sorted by group",
      image,
      svg("rect.grid", box),
      marks,
      labels,
    ),
    !exact &&
      high > low &&
      html(
        "div.legend.muted",
        html("span", percent(low)),
        html("i.ramp"),
        html("span", `${percent(high)} (log scale)`),
      ),
    html("figcaption", axes + bins + numbered),
  ];
}

// Where each group lies along an axis. Lines around narrower groups would hide the matrix.
function spans(axis, extent) {
  const scale = extent / sum(axis.widths);
  return axis.ids
    .map((id, at) => ({ id, from: axis.starts[at] * scale, to: (axis.starts[at] + axis.sizes[at]) * scale }))
    .filter(({ from, to }) => to - from >= 8);
}

function axisLink(id, position) {
  const text = svg("text.muted", position, id < 0 ? "none" : String(id));
  return data.ids.includes(id) ? svg("a", { href: `#group-${id}` }, text) : text;
}

function whoIsAt(axis, share, bin) {
  const position = share * sum(axis.widths);
  const id =
    axis.ids[axis.starts.findIndex((start, at) => start <= position && position < start + axis.sizes[at])];
  const group = id === undefined ? "a small group" : id < 0 ? "in no group" : `group ${id}`;
  return axis.names ? `${axis.names[bin]} (${group})` : capital(group);
}
