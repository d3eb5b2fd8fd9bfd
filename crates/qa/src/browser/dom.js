// What the driver does inside a page. A failure is thrown as a string, which becomes the end of its message.
({
  // Every element under `root`, open shadow trees included.
  everything(root = document, selector = "*") {
    const hosts = [...root.querySelectorAll("*")].filter((element) => element.shadowRoot);
    return [...root.querySelectorAll(selector), ...hosts.flatMap((host) => this.everything(host.shadowRoot, selector))];
  },

  css(selector) {
    return this.everything(document, selector);
  },

  testId(id) {
    return this.css("[data-testid]").filter((element) => element.getAttribute("data-testid") === id);
  },

  // The innermost visible elements whose text holds `part`.
  text(part) {
    const plain = (text) => text.replace(/\s+/g, " ").trim().toLowerCase();
    const holds = (element) => this.visible(element) && plain(this.textOf(element)).includes(plain(part));
    const found = this.everything(document.body ?? document).concat(document.body ?? []).filter(holds);
    return found.filter((element) => !found.some((inner) => inner !== element && element.contains(inner)));
  },

  textOf(element) {
    return element.matches("input[type=button], input[type=submit]") ? element.value : (element.innerText ?? element.textContent);
  },

  visible(element) {
    if (getComputedStyle(element).display === "contents") return [...element.children].some((child) => this.visible(child));
    const box = element.getBoundingClientRect();
    return box.width > 0 && box.height > 0 && element.checkVisibility({ visibilityProperty: true });
  },

  // Whether a user would see nothing: no text, no picture and no control.
  blank() {
    const drawn = "img, svg, canvas, video, audio, iframe, embed, object, input, button, select, textarea, progress, meter";
    const hasText = (element) => [...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    const shows = (element) => element.matches(drawn) || hasText(element);
    return !document.body?.innerText.trim() && !this.everything().some((element) => shows(element) && this.visible(element));
  },

  state(element) {
    const says = (name) => element.getAttribute(name) === "true";
    return {
      tag: element.localName,
      visible: this.visible(element),
      enabled: !element.matches(":disabled") && !element.closest('[aria-disabled="true"]'),
      checked: element.checked === true || says("aria-checked"),
      selected: element.selected === true || says("aria-selected"),
      text: this.textOf(element),
      value: element.matches("input, textarea, select, output") ? element.value : element.isContentEditable ? element.innerText : null,
    };
  },

  usable(element) {
    const { visible, enabled } = this.state(element);
    if (!visible) throw "it is not visible";
    if (!enabled) throw "it is disabled";
  },

  // Where to click, once the element stands still and nothing covers it.
  async aim(element) {
    this.usable(element);
    const middle = () => {
      const box = [...element.getClientRects()].find((box) => box.width && box.height) ?? element.getBoundingClientRect();
      return [box.x + box.width / 2, box.y + box.height / 2];
    };
    const hit = () => element.getRootNode().elementFromPoint(...middle());
    const reaches = (top) => top && (element.contains(top) || top.closest("label")?.control === element);
    if (!reaches(hit())) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const before = middle();
    await new Promise((done) => (requestAnimationFrame(() => requestAnimationFrame(done)), setTimeout(done, 250)));
    if (`${before}` !== `${middle()}`) throw "it keeps moving";
    if (!reaches(hit())) throw `it is covered by <${hit()?.localName ?? "nothing on screen"}>`;
    return before;
  },

  focus(element) {
    this.usable(element);
    element.focus();
  },

  // Selects a field's content, for typing over. Returns false for a field that takes no typing, which is set here.
  overwrite(element, value) {
    this.focus(element);
    if (element.readOnly) throw "it is read-only";
    if (element.isContentEditable) {
      getSelection().selectAllChildren(element);
      return true;
    }
    if (!element.matches("input, textarea") || /^(checkbox|radio|file|button|submit)$/.test(element.type)) throw "it is not a text field";
    if (!/^(date|time|datetime-local|month|week|color|range)$/.test(element.type)) {
      element.select();
      return true;
    }
    // The prototype's setter, because frameworks wrap the element's own to ignore changes made by script.
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(element, value);
    if (element.value !== value) throw `it does not accept "${value}"`;
    this.changed(element);
    return false;
  },

  choose(element, wanted) {
    this.usable(element);
    if (element.localName !== "select") throw "it is not a <select>; click it and then its option";
    const options = [...element.options].filter((option) => !option.matches(":disabled"));
    const option = options.find(({ value }) => value === wanted) ?? options.find(({ label }) => label.trim() === wanted);
    if (!option) throw `its options are ${options.map(({ label }) => `"${label}"`).join(", ")}`;
    element.selectedIndex = option.index;
    this.changed(element);
  },

  changed(element) {
    for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  },
})
