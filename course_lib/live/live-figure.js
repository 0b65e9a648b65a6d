// Python has drawn every state beforehand. This only looks one up and shows it.
const paint = (colour) => (colour === "ink" ? "currentColor" : colour);

// Each takes the fields of the shape of its name in shapes.py, and adds [tag, attributes, text].
const SHAPES = {
  Box(add, x, y, width, height, colour, fill, line, rx, opacity) {
    const look = { fill: paint(colour), "fill-opacity": fill, stroke: paint(colour) };
    add("rect", { x, y, width, height, rx, opacity, ...look, "stroke-width": line });
  },
  Path(add, points, colour, line, opacity, fill, dashed) {
    const look = { fill: paint(colour), "fill-opacity": fill, stroke: paint(colour) };
    const d = points.length ? `M${points.join(" ")}` : "";
    add("path", { d, opacity, ...look, "stroke-width": line, "stroke-dasharray": dashed ? 4.5 : 0 });
  },
  Text(add, x, y, text, colour, size, anchor, opacity, bold, turn) {
    // Leaning towards the page's ink darkens a colour on white and lightens it on black.
    const fill = `color-mix(in srgb, ${paint(colour)} 72%, currentColor)`;
    const font = { "font-size": size, "font-weight": bold ? 600 : 400, "text-anchor": anchor };
    add("text", { transform: `translate(${x} ${y}) rotate(${turn})`, fill, opacity, ...font }, text);
  },
  Cells(add, dx, dy, columns, shades, colours, texts, size) {
    const gap = Math.min(dx, dy) >= 10 ? 1 : 0;
    shades.forEach((shade, i) => {
      const x = (i % columns) * dx, y = Math.floor(i / columns) * dy;
      const place = { x: x + gap, y: y + gap, width: dx - 2 * gap, height: dy - 2 * gap };
      const fill = shade ? colours[+(shade < 0)] : "ink";
      const look = { rx: 3 * gap, fill: paint(fill), opacity: Math.abs(shade || 3) / 100 };
      add("rect", { ...place, ...look, "data-tip": (!size && texts[i]) || "" });
      if (size) SHAPES.Text(add, x + dx / 2, y + dy / 2, texts[i], "ink", size, "middle", 1, 0, 0);
    });
  },
};

function mount({ shapes, frames, sentences, controls, width, caption }) {
  const state = controls.map((control) => control.start), refreshers = [];
  const art = make("g", { "aria-hidden": true }), overlay = make("g");
  const svg = make("svg", { role: "group" }, art);
  svg.setAttribute("aria-label", caption);
  svg.style.cssText = `max-width: ${width + 8}px; min-width: ${0.7 * width}px`;
  const tip = make("div", { class: "tip" }), status = make("p", { role: "status" });
  const stage = make("div", { class: "stage" }, svg, tip);
  let zones = [], held = null, pinned = false;

  const frameOf = (at) => frames[at.reduce((n, i, c) => n * controls[c].names.length + i, 0)];

  function set(c, index) {
    index = Math.max(0, Math.min(controls[c].names.length - 1, index));
    if (index !== state[c]) { state[c] = index; show(); }
  }

  function show() {
    const [root, sentence, height] = frameOf(state), fragment = [];
    svg.setAttribute("viewBox", `-4 -4 ${width + 8} ${height + 8}`);
    zones = [];
    (function visit(id, left, top) {
      const [kind, ...fields] = shapes[id];
      if (kind === "Group") {
        for (const child of fields[2]) visit(child, left + fields[0], top + fields[1]);
      } else if (kind === "Zone") {
        const [x, y, width, height, name, rows, columns, first] = fields;
        const c = controls.findIndex((control) => control.name === name);
        zones.push({ box: { x: x + left, y: y + top, width, height }, c, rows, columns, first });
      } else {
        const group = make("g", { transform: `translate(${left} ${top})` });
        SHAPES[kind]((tag, look, text = "") => group.append(make(tag, look, text)), ...fields);
        fragment.push(group);
      }
    })(root, 0, 0);
    art.replaceChildren(...fragment);
    status.textContent = sentences[sentence];
    refreshers.forEach((refresh) => refresh());
  }

  function whereIs(event) {
    return new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  }

  function zoneAt({ x, y }) {
    return zones.findLast(({ box }) =>
      x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height);
  }

  function follow({ box, c, rows, columns, first }, { x, y }) {
    const { kind, columns: across, names } = controls[c];
    const share = (at, size) => Math.max(0, Math.min(0.9999, at / size));
    const u = share(x - box.x, box.width), v = share(y - box.y, box.height);
    if (kind === "drag") {
      return set(c, Math.round(v * (names.length / across - 1)) * across + Math.round(u * (across - 1)));
    }
    const row = Math.floor(v * rows), column = Math.floor(u * columns);
    if (across) set(c, (first + row) * across + Math.min(column, across - 1));
    else set(c, first + (rows > 1 ? row : column));
  }

  svg.onpointerdown = (event) => {
    const zone = zoneAt(whereIs(event));
    if (!zone || event.button) return;
    const before = state[zone.c];
    follow(zone, whereIs(event));
    // A click holds what is pointed at, and a second click on it lets go.
    if (controls[zone.c].kind === "point") pinned = !pinned || before !== state[zone.c];
    if (controls[zone.c].kind === "drag") { held = zone; svg.setPointerCapture(event.pointerId); }
  };
  svg.onpointerup = svg.onpointercancel = (event) => {
    stage.classList.add("by-pointer");
    controls[(held ?? zoneAt(whereIs(event)))?.c]?.focus.focus({ preventScroll: true });
    held = null;
  };
  svg.onpointermove = (event) => {
    const at = whereIs(event), zone = held ?? zoneAt(at), kind = controls[zone?.c]?.kind;
    svg.style.cursor = held ? "grabbing" : kind === "drag" ? "grab" : zone ? "pointer" : "";
    const corner = stage.getBoundingClientRect();
    tip.textContent = event.target.dataset.tip ?? "";
    tip.style.left = `${event.clientX - corner.x + stage.scrollLeft}px`;
    tip.style.top = `${Math.max(30, event.clientY - corner.y)}px`;
    if (held || (kind === "point" && !pinned)) follow(zone, at);
  };
  svg.onpointerleave = () => { tip.textContent = ""; };

  // A control that lives on the drawing: one stop for Tab, moved by the arrow keys.
  function onTheDrawing(control, c) {
    const { kind, title, names, columns } = control, last = names.length - 1;
    const about = { role: "slider", "aria-label": title, "aria-valuemin": 0, "aria-valuemax": last };
    const focus = make("rect", { class: `focus ${kind}`, tabindex: 0, rx: 6, ...about });
    focus.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
      const now = state[c], column = columns ? now % columns : NaN, down = columns || 1;
      const next = {
        ArrowLeft: column === 0 ? now : now - 1, ArrowRight: column === columns - 1 ? now : now + 1,
        ArrowUp: now - down, ArrowDown: now + down, Home: 0, End: last,
      }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      stage.classList.remove("by-pointer");
      if (next >= 0 && next <= last) set(c, next);
    };
    const verb = { drag: "Drag", point: "Point at", click: "Click" }[kind];
    const keys = c === controls.findIndex((each) => each.kind === kind) ? ", or use the arrow keys" : "";
    const hint = make("div", { class: "control hint" }, make("span", {}, `${verb} ${title}${keys}`));
    focus.onblur = () => stage.classList.remove("by-pointer");
    refreshers.push(() => {
      const boxes = zones.filter((zone) => zone.c === c).map((zone) => zone.box);
      focus.style.display = boxes.length ? "" : "none";
      hint.classList.toggle("idle", !boxes.length);
      if (!boxes.length) return;
      const x = Math.min(...boxes.map((b) => b.x)) - 3, y = Math.min(...boxes.map((b) => b.y)) - 3;
      const width = Math.max(...boxes.map((b) => b.x + b.width)) + 3 - x;
      const height = Math.max(...boxes.map((b) => b.y + b.height)) + 3 - y;
      const now = { x, y, width, height, "aria-valuenow": state[c], "aria-valuetext": names[state[c]] };
      for (const [name, value] of Object.entries(now)) focus.setAttribute(name, value);
    });
    overlay.append((control.focus = focus));
    return hint;
  }

  function button(text, onclick, attributes = {}) {
    return Object.assign(make("button", { type: "button", ...attributes }, text), { onclick });
  }

  function slider({ title, names }, c) {
    const input = make("input", { type: "range", min: 0, max: names.length - 1, "aria-label": title });
    const output = make("output", { "aria-hidden": true });
    output.style.minWidth = `${Math.max(...names.map((name) => name.length))}ch`;
    input.oninput = () => set(c, +input.value);
    refreshers.push(() => {
      input.value = state[c];
      input.setAttribute("aria-valuetext", (output.textContent = names[state[c]]));
    });
    return [input, output];
  }

  function steps(control, c) {
    const last = control.names.length - 1, [input, output] = slider(control, c);
    let timer = null;
    const stop = () => { clearInterval(timer); timer = null; play.textContent = "Play"; };
    const play = button("Play", () => {
      if (timer) return stop();
      set(c, state[c] === last ? 0 : state[c] + 1);
      play.textContent = "Pause";
      timer = setInterval(() => {
        set(c, state[c] + 1);
        if (state[c] === last || !svg.isConnected) stop();
      }, Math.max(120, Math.min(1200, 12000 / last)));
    }, { class: "play" });
    const move = (by) => () => { stop(); set(c, state[c] + by); };
    input.addEventListener("input", stop);
    const back = button("‹", move(-1), { "aria-label": "Back" });
    return [play, back, button("›", move(1), { "aria-label": "Next" }), input, output];
  }

  function choice({ title, names }, c) {
    if (names.join("   ").length > 72) {
      const options = names.map((name) => make("option", {}, name));
      const select = make("select", { "aria-label": title }, ...options);
      select.onchange = () => set(c, select.selectedIndex);
      refreshers.push(() => { select.selectedIndex = state[c]; });
      return [select];
    }
    const buttons = names.map((name, i) => button(name, () => set(c, i)));
    refreshers.push(() => buttons.forEach((b, i) => b.setAttribute("aria-pressed", i === state[c])));
    return [make("div", { class: "options", role: "group", "aria-label": title }, ...buttons)];
  }

  const widgets = controls.map((control, c) => {
    const build = { slider, steps, choice }[control.kind];
    if (!build) return onTheDrawing(control, c);
    const widget = make("div", { class: "control" }, make("span", {}, control.title), ...build(control, c));
    // A control fades while moving it would change nothing.
    refreshers.push(() => widget.classList.toggle("idle", control.names.every(
      (_, i) => `${frameOf(Object.assign([...state], { [c]: i }))}` === `${frameOf(state)}`)));
    return widget;
  });
  svg.append(overlay);
  if (controls.some((control) => control.kind === "drag")) svg.style.touchAction = "pinch-zoom";
  show();
  // The longest sentence holds the room, so that the page does not jump.
  const longest = sentences.reduce((a, b) => (b.length > a.length ? b : a));
  const says = make("div", { class: "says" }, status, make("p", { "aria-hidden": true }, longest));
  const bar = make("div", { class: "controls" }, ...widgets);
  const figure = make("figure", {}, bar, stage, says, make("figcaption", {}, caption));
  figure.style.maxWidth = `${Math.max(width + 38, 678)}px`;
  // For tests and screenshots: go to the state with these indices.
  figure.goTo = (indices) => indices.forEach((index, c) => set(c, index));
  return [figure];
}
