// A mined group: a ring or two columns of named nodes while that can be read, and otherwise its matrix.
const RING_NODES = 30;
const COLUMN_NODES = 24;

function drawGroup(place, width) {
  const [most, encoded] = data.drawings[place];
  const bytes = atob(encoded);
  const sizes = data.sizes[place];
  const sides = sizes.map((size, side) => {
    const listed = membersOf(place, side);
    const drawn = Math.min(size, most);
    return range(drawn).map(
      (at) => data.members.name[listed[Math.floor((at * size) / drawn)]] ?? "(not listed)",
    );
  });
  const [rows, columns] = [sides[0], sides.at(-1)];
  const linked = (row, column) => {
    const bit = row * columns.length + column;
    return (bytes.charCodeAt(bit >> 3) >> (7 - (bit & 7))) & 1;
  };
  const label = `The edges of group ${data.ids[place]}`;
  if (sizes.length === 1 && sizes[0] <= RING_NODES) return ring(rows, linked, width, label);
  if (sizes.length === 2 && Math.max(...sizes) <= COLUMN_NODES)
    return twoColumns(rows, columns, linked, width, label);
  const side = Math.min(width, 380);
  const box = { x: 0, y: 0, width: side, height: side };
  const level = (row, column) => 0.8 * linked(row, column);
  const image = raster(
    rows.length,
    columns.length,
    isTinted(place) ? `--${colour(place)}` : "--accent",
    level,
    box,
  );
  explain(image, (x, y) => {
    const [row, column] = [Math.floor(y * rows.length), Math.floor(x * columns.length)];
    return `${rows[row]}\n${columns[column]}\n${linked(row, column) ? "linked" : "not linked"}`;
  });
  const part = sizes.some((size) => size > most)
    ? ` Only a part is drawn: ${sides.map((each, at) => `${each.length} of ${counted(sizes[at], data.nouns[at])}`).join(", ")}, evenly spread.`
    : "";
  const axes = sizes.length === 2 ? `${capital(data.nouns[0])}s go down, ${data.nouns[1]}s across. ` : "";
  return [
    picture(side, side, label, svg("rect.shade", box), image),
    html("figcaption", `${axes}Each filled square is an edge; the strongest members come first.${part}`),
  ];
}

function edgesBetween(starts, ends, linked) {
  const lines = starts.flatMap((from, row) =>
    ends.map((to, column) => (linked(row, column) ? segment(from, to) : "")),
  );
  return svg("path.edges", { d: lines.join("") });
}

const dot = ([cx, cy], name) => explain(svg("circle.node", { cx, cy, r: 5.5 }), () => name);

function ring(names, linked, width, label) {
  const labels = names.map((name) => clip(name, width < 420 ? 12 : 18));
  const margin = widest(labels) + 14;
  const spoked = names.length > 14;
  const radius = Math.max(50, Math.min(width / 2 - margin, 50 + 7 * names.length, 135));
  const height = 2 * (radius + (spoked ? margin : 26));
  const angles = names.map((_, at) => (2 * Math.PI * at) / names.length - Math.PI / 2);
  const around = (angle, far) => [width / 2 + far * Math.cos(angle), height / 2 + far * Math.sin(angle)];
  const points = angles.map((angle) => around(angle, radius));
  const texts = angles.map((angle, at) => {
    const upright = !spoked && Math.abs(Math.cos(angle)) < 0.01;
    const left = Math.cos(angle) < -0.01;
    const [x, y] = around(angle, radius + (upright ? 16 : 11));
    const turn = spoked ? (angle * 180) / Math.PI + (left ? 180 : 0) : 0;
    const anchor = upright ? "middle" : left ? "end" : "start";
    return svg(
      "text",
      { dy: "0.35em", "text-anchor": anchor, transform: `translate(${x} ${y}) rotate(${turn})` },
      labels[at],
    );
  });
  const edges = edgesBetween(points, points, (row, column) => row < column && linked(row, column));
  return picture(
    width,
    height,
    label,
    edges,
    points.map((point, at) => dot(point, names[at])),
    texts,
  );
}

function twoColumns(rows, columns, linked, width, label) {
  const height = Math.min(460, 34 * Math.max(4, rows.length, columns.length));
  const labels = [rows, columns].map((names) => names.map((name) => clip(name, width < 420 ? 13 : 20)));
  const xs = [widest(labels[0]) + 16, width - widest(labels[1]) - 16];
  const points = labels.map((side, at) =>
    side.map((_, step) => [xs[at], ((step + 0.5) * height) / side.length]),
  );
  const nodes = [rows, columns].map((names, side) =>
    points[side].map(([x, y], at) => [
      dot([x, y], names[at]),
      svg(
        "text",
        { x: x + (side ? 11 : -11), y, dy: "0.35em", "text-anchor": side ? "start" : "end" },
        labels[side][at],
      ),
    ]),
  );
  return [
    picture(width, height, label, edgesBetween(...points, linked), nodes),
    html("figcaption", `${capital(data.nouns[0])}s are on the left, ${data.nouns[1]}s on the right.`),
  ];
}
