// @ts-check

/**
 * flowStage and flowView in html_flow.go. Each stage follows its inputs, and owner is the index of the stage that defines it.
 * @typedef {{name: string, kind: string, owner: number, inputs?: number[], rowsIn?: number, rowsOut?: number, span?: Span}} Stage
 * @typedef {{stages: Stage[], annotations: Annotation[], sources: Source[]}} Flow
 */

/**
 * A line of the graph. A stage with CTEs is one "group" line while closed. Open, it is a "heading", a "member" for each CTE,
 * and a "member" for its final SELECT. Any other stage is "single".
 * @typedef {{stageIndex: number, role: "single" | "group" | "heading" | "member"}} FlowLine
 */

const LANE_WIDTH = 11;

/** The graph of tables, CTEs and models, with the SQL of the selected one beside it. */
class RowFlow {
  /** @type {Map<number, number[]>} maps the index of each stage that is not a CTE to the indexes of its CTEs */
  groups = new Map();
  /** @type {Set<number>} */
  openGroups = new Set();
  /** @type {Map<number, SVGElement[]>} maps the index of each line to the edges that touch it */
  edgesByLine = new Map();
  drawnSourceIndex = -1;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    /** @type {Flow} */
    this.flow = JSON.parse(findElement(element, "script").textContent);
    const { stages, annotations } = this.flow;
    stages.forEach((stage, index) => stage.owner === index && this.groups.set(index, []));
    stages.forEach((stage, index) => stage.owner !== index && this.groups.get(stage.owner)?.push(index));
    const digitCount = stages.reduce((count, stage) => Math.max(count, String(Math.max(stage.rowsIn ?? 0, stage.rowsOut ?? 0)).length), 3);
    element.style.setProperty("--count-width", `${digitCount + 2}ch`);
    element.style.setProperty("--counts-width", `calc(${2 * digitCount + 4}ch + 13px)`);
    /** @type {LineList<FlowLine>} */
    this.list = new LineList(findElement(element, ".graph"), (line) => this.showLine(line), (line) => this.toggleGroup(line.stageIndex));
    this.findings = annotations.filter(({ isFinding }) => isFinding);
    for (const finding of this.findings) {
      const button = createElement("button", "", finding.label);
      button.addEventListener("click", () => this.revealAnnotation(finding));
      findElement(element, "nav").append(button);
    }
    this.revealAnnotation(annotations[0]);
  }

  /**
   * Selects the stage of annotation and scrolls to its SQL. With no annotation or no stage, it selects the last stage.
   * @param {Annotation | undefined} annotation
   */
  revealAnnotation(annotation) {
    const { stages } = this.flow;
    const stageIndex = annotation && annotation.stage >= 0 ? annotation.stage : stages.length - 1;
    this.openGroups.add(stages[stageIndex].owner);
    this.drawLines();
    this.list.revealLine(this.list.lines.findLastIndex((line) => line.stageIndex === stageIndex));
    if (annotation?.span) this.showSpan(annotation.span);
    findElements(this.element, "nav button").forEach((button, index) => (button.ariaSelected = String(this.findings[index] === annotation)));
  }

  /** @param {number} stageIndex */
  toggleGroup(stageIndex) {
    if (!this.openGroups.delete(stageIndex)) this.openGroups.add(stageIndex);
    this.drawLines();
  }

  /** @returns {FlowLine[]} */
  listLines() {
    return [...this.groups].flatMap(/** @returns {FlowLine[]} */ ([stageIndex, members]) => {
      if (members.length === 0) return [{ stageIndex, role: "single" }];
      if (!this.openGroups.has(stageIndex)) return [{ stageIndex, role: "group" }];
      const memberLines = [...members, stageIndex].map((index) => /** @type {FlowLine} */ ({ stageIndex: index, role: "member" }));
      return [{ stageIndex, role: "heading" }, ...memberLines];
    });
  }

  /**
   * @param {FlowLine} line
   * @returns {number[]} the indexes of the stages that line represents
   */
  listStageIndexes({ stageIndex, role }) {
    if (role === "heading") return [];
    return role === "group" ? [...(this.groups.get(stageIndex) ?? []), stageIndex] : [stageIndex];
  }

  /**
   * @param {FlowLine[]} lines
   * @returns {number[][]} for each line, the indexes of the earlier lines that it reads, in the order of the plan
   */
  listInputLines(lines) {
    const lineIndexes = new Map(lines.flatMap((line, index) => this.listStageIndexes(line).map((stageIndex) => [stageIndex, index])));
    return lines.map((line, index) => {
      const inputs = this.listStageIndexes(line).flatMap((stageIndex) => this.flow.stages[stageIndex].inputs ?? []);
      return [...new Set(inputs.map((input) => lineIndexes.get(input) ?? index))].filter((inputIndex) => inputIndex < index);
    });
  }

  /** Draws each line's node in a lane, which it occupies down to the last line that reads it. */
  drawLines() {
    const lines = this.listLines();
    const inputLines = this.listInputLines(lines);
    const lastReaders = lines.map((_, index) => index);
    inputLines.forEach((inputs, index) => inputs.forEach((input) => (lastReaders[input] = index)));
    /** @type {number[]} the index of the last line that each lane is occupied to */
    const laneEnds = [];
    const xs = lines.map((_, index) => {
      let lane = laneEnds.findIndex((end) => end <= index);
      if (lane < 0) lane = laneEnds.length;
      laneEnds[lane] = lastReaders[index];
      return 14 + lane * LANE_WIDTH;
    });
    const indent = 10 + laneEnds.length * LANE_WIDTH;
    const [edges, circles] = /** @type {[SVGElement[], SVGElement[]]} */ ([[], []]);
    this.edgesByLine = new Map(lines.map((_, index) => [index, []]));
    const elements = lines.map((line, index) => {
      const [x, y] = [xs[index], getLineCenter(index)];
      for (const input of inputLines[index]) {
        const turn = Math.sign(x - xs[input]) * 8;
        const pathData = `M${xs[input]} ${getLineCenter(input)}V${y - 8}q0 8 ${turn} 8H${x}`;
        const edge = createEdge(pathData, this.flow.stages[lines[input].stageIndex].rowsOut);
        edges.push(edge);
        for (const end of [input, index]) this.edgesByLine.get(end)?.push(edge);
      }
      const stageIndexes = this.listStageIndexes(line);
      const labels = this.findings.filter(({ stage }) => stageIndexes.includes(stage)).map(({ label }) => label);
      const className = [labels.length > 0 && "warned marked", line.role === "group" && "closed"].filter(Boolean).join(" ");
      if (line.role !== "heading") circles.push(createSVGElement("circle", { cx: x, cy: y, r: 4, class: className }));
      return this.createLineElement(line, className, indent, labels);
    });
    this.list.setLines(lines, elements, edges.concat(circles), indent);
  }

  /**
   * @param {FlowLine} line
   * @param {string} className
   * @param {number} indent in pixels
   * @param {string[]} findingLabels
   * @returns {HTMLElement}
   */
  createLineElement({ stageIndex, role }, className, indent, findingLabels) {
    const stage = this.flow.stages[stageIndex];
    const isFinalSelect = role === "member" && stage.owner === stageIndex;
    const name = createElement(role === "member" || stage.kind === "table" ? "span" : "b", "text", isFinalSelect ? "(final SELECT)" : stage.name);
    name.title = stage.name;
    const label = createElement("span", "label", createElement("span", "toggle"), name);
    if (findingLabels.length > 0) label.append(createElement("span", "warning", findingLabels.join(", ")));
    else if (role !== "member" && stage.kind !== stage.name) label.append(createElement("span", "note", stage.kind));
    const rowsIn = stage.kind === "table" || isFinalSelect ? undefined : stage.rowsIn;
    const changeClass = rowsIn === undefined ? "" : ["drop", "", "gain"][Math.sign((stage.rowsOut ?? rowsIn) - rowsIn) + 1];
    const counts = createElement("span", "counts", createElement("span", "", String(rowsIn ?? "")));
    counts.append(createElement("span", changeClass, String(stage.rowsOut ?? "–")));
    const element = createElement("div", `line stage ${className}`, label, counts);
    element.classList.toggle("nested", role === "member");
    element.style.setProperty("--indent", `${indent}px`);
    if (role === "group" || role === "heading") element.ariaExpanded = String(role === "heading");
    return element;
  }

  /**
   * Highlights the edges of the selected line, and shows its first finding or else its definition.
   * @param {FlowLine} line
   */
  showLine(line) {
    for (const edge of findElements(this.element, "path.selected")) edge.classList.remove("selected");
    for (const edge of this.edgesByLine.get(this.list.selectedIndex) ?? []) {
      edge.classList.add("selected");
      edge.parentElement?.querySelector("circle")?.before(edge);
    }
    for (const button of findElements(this.element, "nav button")) button.ariaSelected = "false";
    const stageIndexes = this.listStageIndexes(line);
    const stage = this.flow.stages[line.stageIndex];
    const span = this.findings.find((finding) => stageIndexes.includes(finding.stage))?.span ?? stage.span;
    if (span) {
      this.showSpan(span);
      return;
    }
    this.drawnSourceIndex = -1;
    findElement(this.element, ".source figcaption").textContent = stage.name;
    findElement(this.element, ".source .scroll").replaceChildren(createElement("p", "empty", `This ${stage.kind} has no SQL text.`));
  }

  /** @param {Span} span */
  showSpan(span) {
    const container = findElement(this.element, ".source .scroll");
    if (span.source !== this.drawnSourceIndex) {
      const source = this.flow.sources[span.source];
      this.drawnSourceIndex = span.source;
      const caption = findElement(this.element, ".source figcaption");
      caption.textContent = source.name || "SQL";
      if (source.fileLines) caption.append(createElement("span", "unit", "compiled; * generated"));
      drawSQL(container, source, this.flow.annotations.filter((annotation) => annotation.span?.source === span.source));
      container.scrollTop = 0;
    }
    container.querySelector(".selected")?.classList.remove("selected");
    for (const line of findElements(container, `[data-line="${span.line}"]`)) {
      line.classList.add("selected");
      revealElement(container, line);
    }
  }
}
