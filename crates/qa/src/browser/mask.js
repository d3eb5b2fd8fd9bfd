// Covers a secret before each frame is drawn. Highlights and animations change no element and no text, so the
// page and the plan's assertions see what they would without them.
(secret, number) => {
  const name = `masked-${number}`;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`::highlight(${name}) { color: transparent; background-color: gray; text-shadow: none }`);
  const covered = new Map();

  const cover = () => {
    requestAnimationFrame(cover);
    const highlight = new Highlight();
    const fields = new Set();
    const search = (root) => {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
      for (let node; (node = walker.nextNode()); ) {
        if (node.shadowRoot) search(node.shadowRoot);
        if (node.matches?.("input, textarea, select") && node.value.includes(secret)) fields.add(node);
        if (node.nodeType !== Node.TEXT_NODE) continue;
        for (let at = -1; (at = node.data.indexOf(secret, at + 1)) >= 0; ) {
          highlight.add(new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + secret.length }));
          if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets.push(sheet);
        }
      }
    };
    search(document);
    if (highlight.size || CSS.highlights.get(name)?.size) CSS.highlights.set(name, highlight);

    for (const [field, animation] of covered) {
      if (fields.delete(field)) continue;
      animation.cancel();
      covered.delete(field);
    }
    // With no contrast, an opaque field is one grey box.
    for (const field of fields) covered.set(field, field.animate({ filter: "contrast(0)", backgroundColor: "gray" }, { fill: "forwards" }));
  };
  cover();
}
