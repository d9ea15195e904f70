// @ts-check
"use strict";

/** The height of a graph's line, in pixels. graph.css has the same value. */
const LINE_HEIGHT = 24;

/**
 * Creates an element. A string child becomes a text node, and is never parsed as markup.
 * @param {string} tagName
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function createElement(tagName, className, ...children) {
  const element = document.createElement(tagName);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} tagName
 * @param {Record<string, string | number>} attributes
 * @returns {SVGElement}
 */
function createSVGElement(tagName, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tagName);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * Returns the first match of selector, which the page template guarantees.
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement}
 */
function findElement(parent, selector) {
  return /** @type {HTMLElement} */ (parent.querySelector(selector));
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function findElements(parent, selector) {
  return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}

/**
 * Returns the path of an edge, whose stroke width is logarithmic in rowCount.
 * @param {string} pathData
 * @param {number | undefined} rowCount
 * @returns {SVGElement}
 */
function createEdge(pathData, rowCount) {
  return createSVGElement("path", { d: pathData, "stroke-width": Math.min(1 + Math.log10((rowCount ?? 0) + 1), 7).toFixed(1) });
}

/**
 * @param {number} lineIndex
 * @returns {number} the y coordinate of the line's center
 */
function getLineCenter(lineIndex) {
  return (lineIndex + 0.5) * LINE_HEIGHT;
}

/**
 * Stops the page from getting shorter. Otherwise hiding content can scroll the page, and move a control from under the pointer.
 */
function keepPageHeight() {
  document.body.style.minHeight = `${scrollY + innerHeight}px`;
}

/**
 * Scrolls container, and not the page, so that element is at one third of its height, unless it is already well inside.
 * @param {HTMLElement} container
 * @param {HTMLElement} element
 */
function revealElement(container, element) {
  const offset = element.getBoundingClientRect().top - container.getBoundingClientRect().top;
  if (offset < 0 || offset > container.clientHeight * 0.7) container.scrollTop += offset - container.clientHeight / 3;
}

/**
 * Returns the index in [0, count) that a navigation key selects, or undefined for any other key.
 * @param {KeyboardEvent} event
 * @param {"vertical" | "horizontal"} direction
 * @param {number} currentIndex
 * @param {number} count
 * @returns {number | undefined}
 */
function getTargetIndex(event, direction, currentIndex, count) {
  const [previousKey, nextKey] = direction === "vertical" ? ["ArrowUp", "ArrowDown"] : ["ArrowLeft", "ArrowRight"];
  const offset = { [previousKey]: -1, [nextKey]: 1, PageUp: -20, PageDown: 20, Home: -Infinity, End: Infinity }[event.key];
  return offset === undefined || hasModifier(event) ? undefined : Math.max(0, Math.min(currentIndex + offset, count - 1));
}

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} whether event may be one of the browser's shortcuts
 */
function hasModifier(event) {
  return event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
}

/**
 * A list of lines that can be selected, opened and closed with the pointer and the keyboard.
 * @template Line
 */
class LineList {
  /** @type {Line[]} */
  lines = [];
  /** @type {HTMLElement[]} */
  elements = [];
  selectedIndex = -1;

  /**
   * @param {HTMLElement} graph
   * @param {(line: Line) => void} onSelect
   * @param {(line: Line) => void} onToggle opens or closes line, and redraws
   */
  constructor(graph, onSelect, onToggle) {
    this.graph = graph;
    this.container = /** @type {HTMLElement} */ (graph.parentElement);
    this.onSelect = onSelect;
    this.onToggle = onToggle;
    graph.addEventListener("keydown", (event) => this.handleKey(event));
    graph.addEventListener("click", (event) => this.handleClick(/** @type {HTMLElement} */ (event.target)));
  }

  /**
   * Replaces the content of the graph, and clears the selection.
   * @param {Line[]} lines
   * @param {HTMLElement[]} elements one for each of lines
   * @param {SVGElement[]} shapes
   * @param {number} shapesWidth
   */
  setLines(lines, elements, shapes, shapesWidth) {
    const svg = createSVGElement("svg", { width: shapesWidth, height: lines.length * LINE_HEIGHT, "aria-hidden": "true" });
    for (const shape of shapes) svg.append(shape);
    this.graph.replaceChildren(svg);
    for (const element of elements) {
      element.role = "treeitem";
      this.graph.append(element);
    }
    Object.assign(this, { lines, elements, selectedIndex: -1 });
  }

  /** @param {number} index */
  selectLine(index) {
    this.elements[this.selectedIndex]?.removeAttribute("aria-selected");
    this.selectedIndex = index;
    this.elements[index].ariaSelected = "true";
    this.onSelect(this.lines[index]);
  }

  /**
   * Selects the line at index, and scrolls the graph to it.
   * @param {number} index
   */
  revealLine(index) {
    this.selectLine(index);
    revealElement(this.container, this.elements[index]);
    this.revealLabel();
  }

  /** Scrolls horizontally if the selected line's label is hidden by the counts or by the left edge. */
  revealLabel() {
    const line = this.elements[this.selectedIndex];
    const label = findElement(line, ".label").getBoundingClientRect();
    const hiddenRight = label.right - findElement(line, ".counts").getBoundingClientRect().left;
    const hiddenLeft = this.container.getBoundingClientRect().left + LINE_HEIGHT - label.left;
    if (hiddenLeft > 0) this.container.scrollLeft -= hiddenLeft;
    else if (hiddenRight > 1) this.container.scrollLeft += Math.min(hiddenRight, -hiddenLeft);
  }

  toggleSelectedLine() {
    const index = this.selectedIndex;
    keepPageHeight();
    this.onToggle(this.lines[index]);
    this.selectLine(index);
  }

  /** @param {HTMLElement} target */
  handleClick(target) {
    const index = this.elements.indexOf(/** @type {HTMLElement} */ (target.closest(".line")));
    if (index < 0) return;
    keepPageHeight();
    this.selectLine(index);
    const isExpanded = this.elements[index].ariaExpanded;
    if (isExpanded === "false" || (isExpanded && target.matches(".toggle"))) this.toggleSelectedLine();
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const targetIndex = getTargetIndex(event, "vertical", this.selectedIndex, this.lines.length);
    if (targetIndex !== undefined) {
      event.preventDefault();
      keepPageHeight();
      this.selectLine(targetIndex);
      const scrollLeft = this.container.scrollLeft;
      this.elements[targetIndex].scrollIntoView({ block: "nearest" });
      this.container.scrollLeft = scrollLeft;
      this.revealLabel();
    } else if (["Enter", " "].includes(event.key) && this.elements[this.selectedIndex]?.ariaExpanded) {
      event.preventDefault();
      this.toggleSelectedLine();
    }
  }
}
