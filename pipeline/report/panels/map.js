"use strict";
const NAMED_CLASSES = 8, DEEPEST_ZOOM = 1 / 64, DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

function setUpMap(view) {
  view.map = { scale: 1, picked: undefined, centre: undefined, groups: [] };
  const zoom = (factor) => {
    view.map.scale = Math.min(1, Math.max(DEEPEST_ZOOM, view.map.scale * factor));
    drawMap(view);
  };
  view.main.querySelectorAll("[data-zoom]").forEach((button) => (button.onclick = () => zoom(button.dataset.zoom)));
  view.part("map-class").onchange = () => {
    view.map.picked = view.map.groups[view.part("map-class").selectedIndex - 1]?.[1][0];
    view.map.centre = undefined;
    drawMap(view);
  };
  view.part("map").onkeydown = (event) => {
    const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
    if (!view.run.map || event.ctrlKey || event.metaKey || !(factor || DIRECTIONS[event.key])) return;
    event.preventDefault();
    if (!factor) Object.assign(view.map, { picked: nextOnMap(view.run.map, view.map.picked, DIRECTIONS[event.key]), centre: undefined });
    zoom(factor ?? 1);
  };
}

// Every run maps the same documents, so the marked class, the picked point and the zoom carry over.
function showMap(view) {
  const { map } = view.run, picker = view.part("map-class"), marked = Math.max(0, picker.selectedIndex);
  view.part("map").closest("article").hidden = !map;
  if (!map) return;
  const groups = [...Map.groupBy(map.documents.keys(), (place) => view.data.documents[map.documents[place]][1])];
  Object.assign(view.map, { centre: undefined, groups: groups.sort((a, b) => b[1].length - a[1].length) });
  picker.hidden = groups.length < 2;
  picker.replaceChildren(new Option("All classes"), ...groups.map(([label, members]) => new Option(`${cut(label || "No label", 50)} (${members.length})`)));
  picker.selectedIndex = marked;
  drawMap(view);
}

const hoverText = ([, labels, text]) => [labels, ...(text.match(/.{1,44}(\s|$)|.{1,44}/g) ?? [])].filter(Boolean).map(inert).join("<br>");

// The nearest document that lies mostly in this direction.
function nextOnMap({ x, y }, from, [dx, dy]) {
  if (from === undefined) return 0;
  const distance = (place) => {
    const along = (x[place] - x[from]) * dx + (y[place] - y[from]) * dy, across = Math.abs((x[place] - x[from]) * dy + (y[place] - y[from]) * dx);
    return along > 0 ? along + 2 * across : Infinity;
  };
  return [...x.keys()].reduce((best, place) => (distance(place) < distance(best) ? place : best), from);
}

// The largest classes, or the marked one, have an entry in the legend. One more entry stands for the rest.
function drawMap(view) {
  const { map } = view.run, { groups, scale, picked, centre } = view.map, marked = groups[view.part("map-class").selectedIndex - 1];
  const hue = (rank) => `hsl(${(210 + 137.5 * rank) % 360}, 65%, ${40 + 10 * (rank % 3)}%)`;
  const points = (places, name, marker) => ({
    x: places.map((place) => map.x[place]), y: places.map((place) => map.y[place]), customdata: places, mode: "markers", hoverinfo: "text",
    hovertext: places.map((place) => hoverText(view.data.documents[map.documents[place]])),
    name: inert(name), showlegend: groups.length > 1 && name !== "", marker: { size: 5, opacity: 0.8, ...marker },
  });
  const named = marked ? [marked] : groups.slice(0, NAMED_CLASSES), rest = groups.filter((group) => !named.includes(group));
  const traces = [
    ...(rest.length ? [{ ...points(rest.flatMap(([, members]) => members), `${rest.length} more classes, in grey`, { color: colour("faint") }), legendrank: 2000 }] : []),
    ...named.map(([label, members], rank) => points(members, cut(label || "No label", 34), { color: hue(rank), size: marked ? 8 : 5 })),
    ...(picked === undefined ? [] : [points([picked], "", { size: 14, symbol: "circle-open", color: colour("ink"), line: { width: 2 } })]),
  ];
  const framed = (values, dragged) => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const middle = dragged ?? (scale < 1 && picked !== undefined ? values[picked] : (low + high) / 2);
    return { visible: false, range: [-1, 1].map((side) => middle + side * 0.53 * scale * (high - low || 1)) };
  };
  // Until it is zoomed, a finger on it scrolls the page.
  const dragmode = scale < 1 || !matchMedia("(pointer: coarse)").matches ? "pan" : false;
  const layout = {
    height: 480, showlegend: true, legend: { orientation: "h", y: 0, font: { size: 11 } }, hoverlabel: { align: "left" }, dragmode,
    xaxis: framed(map.x, centre?.[0]), yaxis: framed(map.y, centre?.[1]),
  };
  view.part("picked").replaceChildren(picked === undefined
    ? aside("Click a point, or use the arrow keys, to read it. Zoom in on it, and drag the map to move on.") : view.quote(map.documents[picked]));
  const chart = plot(view.part("map"), traces, layout);
  chart.classList.toggle("draggable", scale < 1);
  chart.on("plotly_relayout", (change) => {
    if ("xaxis.range[0]" in change) view.map.centre = [chart.layout.xaxis, chart.layout.yaxis].map(({ range }) => (range[0] + range[1]) / 2);
  });
  chart.on("plotly_click", (event) => {
    view.map.picked = event.points[0].customdata;
    setTimeout(() => drawMap(view));
  });
}
