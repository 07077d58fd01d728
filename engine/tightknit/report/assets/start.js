if (data.map) paint(byId("map"), drawMap);
if (data.matrix) paint(byId("matrix"), drawMatrix);
for (const chart of data.charts ?? []) paint(byId("charts").appendChild(html("figure")), (width) => drawChart(chart, width));
if (data.members) startGroups();
