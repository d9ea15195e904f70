// @ts-check

/**
 * A node of a plan's graph: planNode in html_plan.go.
 * @typedef {object} PlanNode
 * @property {string} text
 * @property {string} [note]
 * @property {string} [warning]
 * @property {number} [rows]
 * @property {number[]} [inputs]
 * @property {boolean} [isFolded]
 * @property {boolean} [isShared]
 * @property {boolean} [isMarked]
 */

/**
 * One occurrence of a node in the tree. Children are created on demand, since the full tree can be exponential in the graph.
 * @typedef {object} PlanLine
 * @property {PlanNode} node
 * @property {PlanLine} [parent]
 * @property {number} depth the number of ancestors with several inputs; a chain of single inputs is not indented
 * @property {PlanLine[]} [children]
 * @property {boolean} isOpen
 */

/** The number of lines that a plan opens on load, and that one click opens. */
const INITIAL_LINE_BUDGET = 3000;
const CLICK_LINE_BUDGET = 60;
const LEVEL_INDENT = 16;

/** A plan, drawn as a tree whose folds and references open in place. */
class PlanTree {
  /** @param {HTMLElement} figure */
  constructor(figure) {
    /** @type {PlanNode[]} */
    this.nodes = JSON.parse(findElement(figure, "script").textContent);
    const graph = findElement(figure, ".graph");
    const digitCount = this.nodes.reduce((count, node) => Math.max(count, String(node.rows ?? "").length), 0);
    graph.style.setProperty("--counts-width", `calc(${digitCount}ch + 22px)`);
    /** @type {LineList<PlanLine>} */
    this.list = new LineList(graph, (line) => (findElement(figure, ".detail").textContent = formatDetail(line.node)), (line) => this.toggleLine(line));
    /** @type {PlanLine} */
    this.root = { node: this.nodes[0], depth: 0, isOpen: false };
    this.openSubtree(this.root, INITIAL_LINE_BUDGET, false);
    this.drawLines();
    const markedLine = this.list.lines.find((line) => line.node.isMarked) ?? this.openPathToMark();
    if (markedLine) this.list.revealLine(this.list.lines.indexOf(markedLine));
  }

  /**
   * @param {PlanLine} line
   * @returns {PlanLine[]} its children
   */
  openLine(line) {
    const inputs = line.node.inputs ?? [];
    const depth = line.depth + (inputs.length > 1 ? 1 : 0);
    line.isOpen = true;
    return (line.children ??= inputs.map((index) => ({ node: this.nodes[index], parent: line, depth, isOpen: false })));
  }

  /**
   * Opens top and its descendants until lineBudget lines are added. Folds and repeated subtrees stay closed.
   * @param {PlanLine} top
   * @param {number} lineBudget
   * @param {boolean} stopsAtViews keeps the references to shared nodes closed too, so that a click opens one view
   */
  openSubtree(top, lineBudget, stopsAtViews) {
    /** @type {Set<PlanNode>} */
    const openedNodes = new Set();
    for (const stack = [top]; stack.length > 0 && lineBudget > 0; ) {
      const line = /** @type {PlanLine} */ (stack.pop());
      const sharedInput = this.getSharedInput(line.node);
      const staysClosed = line.node.isFolded || openedNodes.has(line.node) || (sharedInput && (stopsAtViews || openedNodes.has(sharedInput)));
      if (line !== top && staysClosed) continue;
      openedNodes.add(line.node);
      const children = this.openLine(line);
      lineBudget -= children.length;
      for (const child of children.toReversed()) stack.push(child);
    }
  }

  /**
   * @param {PlanNode} node
   * @returns {PlanNode | undefined} the shared node, such as a view's plan, to which node is a reference
   */
  getSharedInput(node) {
    const input = node.inputs?.length === 1 ? this.nodes[node.inputs[0]] : undefined;
    return input?.isShared ? input : undefined;
  }

  /** @returns {PlanLine | undefined} the marked line, after opening the shortest path to it */
  openPathToMark() {
    /** @type {Map<number, number>} maps the index of each node to that of its parent on the path */
    const parentIndexes = new Map([[0, -1]]);
    for (const index of parentIndexes.keys()) {
      for (const input of this.nodes[index].inputs ?? []) if (!parentIndexes.has(input)) parentIndexes.set(input, index);
    }
    const path = [];
    for (let index = this.nodes.findIndex((node) => node.isMarked); index > 0; index = parentIndexes.get(index) ?? -1) path.push(this.nodes[index]);
    if (path.length === 0) return undefined;
    const markedLine = path.reduceRight((line, node) => this.openLine(line).find((child) => child.node === node) ?? line, this.root);
    this.drawLines();
    return markedLine;
  }

  /** @param {PlanLine} line */
  toggleLine(line) {
    if (line.children) line.isOpen = !line.isOpen;
    else this.openSubtree(line, CLICK_LINE_BUDGET, true);
    this.drawLines();
  }

  drawLines() {
    /** @type {Map<PlanLine, number>} */
    const lineIndexes = new Map();
    /** @type {Map<PlanNode, number>} maps each open node to the index of its first line */
    const firstIndexes = new Map();
    const [elements, edges, circles] = /** @type {[HTMLElement[], SVGElement[], SVGElement[]]} */ ([[], [], []]);
    const getX = (/** @type {PlanLine} */ line) => 14 + LEVEL_INDENT * line.depth;
    let width = 0;
    for (const stack = [this.root]; stack.length > 0; ) {
      const line = /** @type {PlanLine} */ (stack.pop());
      const { node, parent } = line;
      const [x, y] = [getX(line), getLineCenter(lineIndexes.size)];
      if (parent) {
        const start = `M${getX(parent)} ${getLineCenter(lineIndexes.get(parent) ?? 0)}`;
        edges.push(createEdge(start + (parent.depth === line.depth ? `V${y}` : `V${y - 9}q0 9 9 9H${x}`), node.rows));
      }
      const className = [node.warning && "warned", node.isMarked && "marked", node.inputs && !line.isOpen && "closed"].filter(Boolean).join(" ");
      circles.push(createSVGElement("circle", { cx: x, cy: y, r: 4, class: className }));
      const originalIndex = firstIndexes.get(node) ?? firstIndexes.get(this.getSharedInput(node) ?? node);
      elements.push(this.createLineElement(line, className, x + 6, originalIndex));
      if (line.isOpen && !firstIndexes.has(node)) firstIndexes.set(node, lineIndexes.size);
      lineIndexes.set(line, lineIndexes.size);
      width = Math.max(width, x + 8);
      if (line.isOpen) for (const child of line.children?.toReversed() ?? []) stack.push(child);
    }
    this.list.setLines([...lineIndexes.keys()], elements, edges.concat(circles), width);
  }

  /**
   * @param {PlanLine} line
   * @param {string} className
   * @param {number} indent in pixels
   * @param {number | undefined} originalIndex the index of an earlier line that shows the same subtree
   * @returns {HTMLElement}
   */
  createLineElement(line, className, indent, originalIndex) {
    const { node } = line;
    const [, name, rest] = /** @type {RegExpExecArray} */ (/^((?:\*\(\d+\) )?[^ (]*)(.*)$/s.exec(node.text.replaceAll("\n", "\\n")));
    const label = createElement("span", "label", createElement("span", "toggle"), createElement("span", "text", createElement("b", "", name), rest));
    if (node.warning) label.append(createElement("span", "warning", node.warning));
    if (node.note) label.append(createElement("span", "note", node.note));
    if (node.inputs && !line.isOpen) label.append(originalIndex === undefined ? createElement("span", "link", "open") : this.createLink(originalIndex));
    const element = createElement("div", `line operator ${className}`, label, createElement("span", "counts", String(node.rows ?? "")));
    element.style.setProperty("--indent", `${indent}px`);
    element.ariaLevel = String(line.depth + 1);
    if (node.inputs) element.ariaExpanded = String(line.isOpen);
    return element;
  }

  /**
   * @param {number} lineIndex
   * @returns {HTMLElement} a link that selects that line
   */
  createLink(lineIndex) {
    const link = createElement("span", "link reference", "see above");
    link.addEventListener("click", (event) => {
      event.stopPropagation();
      this.list.revealLine(lineIndex);
    });
    return link;
  }
}

/**
 * @param {PlanNode} node
 * @returns {string} the untruncated text of node's line
 */
function formatDetail(node) {
  const rowCount = node.rows === undefined ? "" : `${node.rows} ${node.rows === 1 ? "row" : "rows"}`;
  return [node.text, node.warning, node.note ?? rowCount].filter(Boolean).join("\n");
}
