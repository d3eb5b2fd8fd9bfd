// Where elements are, in CSS pixels from the top left of the top page.
({
  ROLES: {
    article: "article", aside: "complementary", blockquote: "blockquote", button: "button", caption: "caption",
    code: "code", details: "group", dialog: "dialog", fieldset: "group", figure: "figure", form: "form",
    h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading", hr: "separator",
    img: "img", li: "listitem", main: "main", menu: "list", meter: "meter", nav: "navigation", ol: "list",
    option: "option", output: "status", p: "paragraph", progress: "progressbar", search: "search",
    summary: "button", table: "table", tbody: "rowgroup", td: "cell", textarea: "textbox", tfoot: "rowgroup",
    th: "columnheader", thead: "rowgroup", tr: "row", ul: "list",
  },

  INPUTS: {
    button: "button", checkbox: "checkbox", file: "button", image: "button", number: "spinbutton", radio: "radio",
    range: "slider", reset: "button", search: "searchbox", submit: "button",
  },

  role(element) {
    const [explicit] = (element.getAttribute("role") ?? "").trim().toLowerCase().split(/\s+/);
    if (explicit) return ["none", "presentation", "generic"].includes(explicit) ? null : explicit;
    const isOfPage = () => !element.parentElement?.closest("article, aside, main, nav, section");
    switch (element.localName) {
      case "a": return element.hasAttribute("href") ? "link" : null;
      case "header": return isOfPage() ? "banner" : null;
      case "footer": return isOfPage() ? "contentinfo" : null;
      case "input": return this.INPUTS[element.type] ?? (element.list ? "combobox" : "textbox");
      case "section": return element.matches("[aria-label], [aria-labelledby]") ? "region" : null;
      case "select": return element.multiple || element.size > 1 ? "listbox" : "combobox";
      default: return Object.hasOwn(this.ROLES, element.localName) ? this.ROLES[element.localName] : null;
    }
  },

  selector(element) {
    // A form's controls shadow its own `id`.
    const id = element.getAttribute("id");
    if (id) return `#${CSS.escape(id)}`;
    const parent = element.parentElement;
    if (!parent || element.localName === "body") return element.localName;
    const alike = [...parent.children].filter(({ localName }) => localName === element.localName);
    const which = alike.length > 1 ? `:nth-of-type(${alike.indexOf(element) + 1})` : "";
    return `${this.selector(parent)} > ${element.localName}${which}`;
  },

  // An element that is not displayed has an empty box.
  place(element, [left, top] = [scrollX, scrollY]) {
    const { x, y, width, height } = element.getBoundingClientRect();
    const shows = width > 0 && height > 0 && element.checkVisibility({ visibilityProperty: true });
    const bbox = shows ? { x: x + left, y: y + top, width, height } : { x: 0, y: 0, width: 0, height: 0 };
    return { selector: this.selector(element), bbox };
  },

  css(selector) {
    return [...document.querySelectorAll(selector)].map((element) => this.place(element));
  },

  // Every displayed element, with its role or else its nearest ancestor's.
  scan(elements = document.children, origin = [scrollX, scrollY], inherited = null) {
    return [...elements].flatMap((element) => {
      const [place, role] = [this.place(element, origin), this.role(element) ?? inherited];
      const inside = this.scan([...(element.shadowRoot?.children ?? []), ...element.children], origin, role);
      if (!place.bbox.width) return inside;
      const corner = [place.bbox.x + element.clientLeft, place.bbox.y + element.clientTop];
      return [{ ...place, role }, ...inside, ...this.scan(element.contentDocument?.children ?? [], corner, role)];
    });
  },
})
