// Words only ever become text nodes, never markup.
function make(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "g", "line", "rect", "path", "text"].includes(tag);
  const node = isSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// JupyterLab would take these keys from the control that has the focus. It keeps all others.
function keepOwnKeys(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
  const typing = event.target.tagName === "SELECT" && event.key.length === 1;
  if (typing || /^(Arrow.*|Home|End|Enter| )$/.test(event.key)) event.stopPropagation();
}

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

// Some notebook programs run a copy of this script away from its output, so look everywhere.
// The data stays in the element, so that a copy of the page can come alive too.
for (const host of document.querySelectorAll(`.${NAME}[data-packed]`)) {
  if (host.claimed) continue;
  host.claimed = true;
  unpack(host.dataset.packed).then((data) => {
    const parts = mount(data);
    // A shadow root covers the picture, and keeps out the page's styles and MathJax.
    const root = host.attachShadow({ mode: "open" });
    root.append(make("style", {}, STYLE), ...parts);
    root.addEventListener("keydown", keepOwnKeys);
  });
}
