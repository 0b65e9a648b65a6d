const ROW = 20, SPAN = 200;

function thumbnail(layer, grid) {
  const canvas = make("canvas", { width: layer.keys.length, height: layer.queries.length });
  const image = new ImageData(canvas.width, canvas.height);
  grid.forEach((percent, i) => image.data.set([204, 121, 167, 25.5 * Math.sqrt(percent)], 4 * i));
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function mount({ texts, layers: rows, start: [layerNumber, head, pinned] }) {
  const layers = rows.map(([name, heads, mean, queries, keys]) =>
    ({ name, heads, mean, queries: texts[queries], keys: texts[keys] }));
  let layer = layers[layerNumber], queries, keys, lines, headButtons;
  if (head < 0) head += layer.heads.length;
  if (pinned < 0) pinned += layer.queries.length;
  const options = layers.map((each, i) => make("option", { value: i }, each.name));
  const chooser = make("select", {}, ...options);
  const heads = make("div", { class: "heads", role: "group", "aria-label": "Head" });
  const links = make("div", { class: "links" });
  const status = make("p", { role: "status" });

  function look(query) {
    const grid = head === null ? layer.mean : layer.heads[head], width = keys.length;
    const row = query === null ? null : grid.slice(query * width, (query + 1) * width);
    headButtons.forEach(([id, button]) => button.setAttribute("aria-pressed", id === head));
    queries.forEach((button, i) => button.setAttribute("aria-current", i === query));
    keys.forEach((key, i) => {
      key.style.setProperty("--share", `${row ? row[i] : 0}%`);
      key.lastChild.textContent = row && row[i] ? `${row[i]}%` : "";
    });
    lines.replaceChildren();
    grid.forEach((percent, i) => {
      const from = Math.floor(i / width);
      if (row ? from !== query || !percent : percent < 3) return;
      const ends = { x1: 0, y1: (from + 0.5) * ROW, x2: SPAN, y2: ((i % width) + 0.5) * ROW };
      lines.append(make("line", { ...ends, opacity: (percent / 100) ** (row ? 0.6 : 1) }));
    });
    status.textContent = row
      ? describe(layer.queries[query], row)
      : "Point at a query, or tab to it, to see where it looks. Click to keep it chosen.";
  }

  function describe(token, row) {
    const order = [...row.keys()].filter((i) => row[i]).sort((a, b) => row[b] - row[a]);
    const top = order.slice(0, 3).map((i) => `“${layer.keys[i]}” ${row[i]}%`);
    return `“${token}” looks at ${top.join(", ") || "no key with as much as 1%"}.`;
  }

  function headButton(id, grid) {
    const label = id === null ? "mean" : `head ${id}`;
    const button = make("button", { type: "button" }, thumbnail(layer, grid), label);
    button.onclick = () => { head = id; look(pinned); };
    return [id, button];
  }

  function queryButton(token, i) {
    const button = make("button", { type: "button", class: "query" }, token);
    button.onmouseenter = button.onfocus = () => look(i);
    button.onmouseleave = button.onblur = () => look(pinned);
    button.onclick = () => { pinned = pinned === i ? null : i; look(pinned); };
    return button;
  }

  function showLayer() {
    const chosen = layers[chooser.value];
    if (chosen.queries !== layer.queries) pinned = null;
    layer = chosen;
    if (head >= layer.heads.length) head = 0;
    headButtons = layer.heads.map((grid, id) => headButton(id, grid));
    if (layer.heads.length > 1 || head === null) headButtons.push(headButton(null, layer.mean));
    heads.replaceChildren(...headButtons.map(([, button]) => button));
    queries = layer.queries.map(queryButton);
    keys = layer.keys.map((token) =>
      make("div", { class: "key" }, make("span", {}, token), make("span", { class: "percent" })));
    const height = ROW * Math.max(queries.length, keys.length);
    lines = make("svg", { width: SPAN, height, "aria-hidden": true });
    const titles = ["query", "", "key"].map((text) => make("div", { class: "title" }, text));
    links.replaceChildren(...titles, make("div", {}, ...queries), lines, make("div", {}, ...keys));
    look(pinned);
  }

  chooser.value = layerNumber;
  chooser.onchange = showLayer;
  showLayer();
  return [make("label", {}, "Layer", chooser), heads, links, status];
}
