if (data.map) paint(byId("map"), drawMap);
for (const matrix of data.matrices ?? [])
  paint(byId("matrix").appendChild(html("figure")), (width) => drawMatrix(matrix, width));
for (const chart of data.charts ?? [])
  paint(byId("charts").appendChild(html("figure")), (width) => drawChart(chart, width));
if (data.members) startGroups();
