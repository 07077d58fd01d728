// A small graph as a whole, laid out by forces. Nothing is random, so it always looks the same.
function layOut({ names, edges, groups }, degrees, homes, aspect) {
  const count = names.length;
  const points = range(count).map((node) => {
    const home = homes[node][0];
    const turn = home === undefined ? null : (2 * Math.PI * home) / groups.length;
    const [x, y] = turn === null ? [0, 0] : [150 * Math.cos(turn), 150 * Math.sin(turn)];
    return [
      x + 4 * Math.sqrt(node + 1) * Math.cos(2.4 * node),
      y + 4 * Math.sqrt(node + 1) * Math.sin(2.4 * node),
    ];
  });
  const speeds = points.map(() => [0, 0]);
  const push = (one, other, strength) => {
    for (const axis of [0, 1]) speeds[one][axis] += strength * (points[other][axis] - points[one][axis]);
  };
  const apart = (one, other) =>
    Math.hypot(points[one][0] - points[other][0], points[one][1] - points[other][1]) || 1;
  for (let heat = 1; heat > 0.003; heat *= 0.98) {
    for (let one = 0; one < count; one++) {
      for (let other = 0; other < one; other++) {
        const strength = (-170 * heat) / Math.max(36, apart(one, other) ** 2);
        push(one, other, strength);
        push(other, one, strength);
      }
    }
    for (const [one, other] of edges) {
      const together = homes[one].some((home) => homes[other].includes(home));
      const stretch =
        (heat * (together ? 1.2 : 0.7) * (1 - 42 / apart(one, other))) /
        Math.min(degrees[one], degrees[other]);
      const share = degrees[other] / (degrees[one] + degrees[other]);
      push(one, other, stretch * share);
      push(other, one, stretch * (1 - share));
    }
    points.forEach((point, node) => {
      [0.07 / aspect, 0.07 * aspect].forEach((gravity, axis) => {
        speeds[node][axis] = 0.6 * (speeds[node][axis] - heat * gravity * point[axis]);
        point[axis] += speeds[node][axis];
      });
    });
  }
  return points;
}

function drawMap(width) {
  const { names, edges, groups, squaresFrom } = data.map;
  const height = Math.min(Math.max(width * 1.1, 300), 300 + 2.4 * names.length, 620);
  const degrees = names.map(() => 0);
  edges.flat().forEach((node) => degrees[node]++);
  const homes = names.map((_, node) => range(groups.length).filter((place) => groups[place].includes(node)));
  const laid = layOut(data.map, degrees, homes, Math.sqrt(width / height));
  const scales = [width, height].map((extent, axis) => {
    const values = laid.map((point) => point[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const margin = axis ? 22 : Math.max(22, extent / 14);
    return (value) => margin + ((extent - 2 * margin) * (value - low)) / (high - low || 1);
  });
  const points = laid.map(([x, y]) => [scales[0](x), scales[1](y)]);
  const largest = Math.max(...degrees);
  const radii = degrees.map((degree) => (width < 500 ? 0.7 : 1) * (3 + 7 * Math.sqrt(degree / largest)));
  const shared = ([one, other]) => homes[one].find((home) => homes[other].includes(home)) ?? COLOURS;
  const lines = [COLOURS, ...range(groups.length)].map((place) => {
    const own = edges
      .filter((edge) => shared(edge) === place)
      .map(([one, other]) => segment(points[one], points[other]));
    return svg(`path.edges.${colour(place)}`, {
      d: own.join(""),
      "stroke-width": place === COLOURS ? Math.min(0.7, 14 / Math.sqrt(edges.length)) : 1.2,
    });
  });
  const nodes = points.map(([x, y], node) => {
    const r = radii[node];
    const box = { x: x - r, y: y - r, width: 2 * r, height: 2 * r, rx: node < squaresFrom ? r : 1 };
    const within = homes[node].map((place) => `group ${data.ids[place]}`);
    const facts = [counted(degrees[node], "edge"), ...within].join(", ");
    return explain(
      svg(`rect.node.${colour(homes[node][0] ?? COLOURS)}`, box),
      () => `${names[node]}\n${facts}`,
    );
  });
  const order = range(names.length).sort(
    (a, b) => !homes[a].length - !homes[b].length || degrees[b] - degrees[a],
  );
  const wanted = order.slice(0, Math.max(40, homes.filter((within) => within.length).length + 10));
  const labels = placeLabels(wanted, points, radii, width).map(([node, x, y]) =>
    svg(homes[node].length ? "text.halo" : "text.halo.muted", { x, y: y + 10 }, names[node]),
  );
  return picture(width, height, "The whole graph, coloured by group", lines, nodes, labels);
}

// Each name takes the first free place around its node, or is left out.
function placeLabels(nodes, points, radii, width) {
  const taken = points.map(([x, y], node) => [
    x - radii[node],
    y - radii[node],
    2 * radii[node],
    2 * radii[node],
  ]);
  const free = ([x, y, w, h]) =>
    x >= 0 &&
    x + w <= width &&
    !taken.some(([a, b, c, d]) => x < a + c && a < x + w && y < b + d && b < y + h);
  return nodes.flatMap((node) => {
    const [[x, y], r, w] = [points[node], radii[node] + 2, widthOf(data.map.names[node])];
    const corners = [
      [x + r, y - 6],
      [x - r - w, y - 6],
      [x - w / 2, y - r - 12],
      [x - w / 2, y + r],
    ];
    const box = corners.map((corner) => [...corner, w, 12]).find(free);
    if (!box) return [];
    taken.push(box);
    return [[node, box[0], box[1]]];
  });
}
