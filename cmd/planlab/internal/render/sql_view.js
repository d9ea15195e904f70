// @ts-check

/**
 * flowSpan, flowAnnotation and flowSource in html_flow.go. Columns count code points from 1, and the end is exclusive.
 * @typedef {{source: number, line: number, column: number, endLine: number, endColumn: number}} Span
 * @typedef {{label: string, text: string, isFinding: boolean, stage: number, span?: Span}} Annotation
 * @typedef {{name: string, excerpts: {firstLine: number, text: string}[], fileLines?: number[]}} Source
 */

const SQL_KEYWORDS =
  "all and anti as asc between by case cast create cross desc distinct else end except exists from full group having in inner intersect " +
  "is join lateral left like limit not null on or order outer over partition qualify right select semi then union using view when where with";

/** Matches a comment, a string, a quoted identifier or a keyword. It only colors the text, so it ignores the dialect. */
const SQL_TOKEN_PATTERN = new RegExp(
  String.raw`(?<comment>--.*|/\*[^]*?\*/)|(?<string>'[^']*')|"[^"\n]*"|\x60[^\x60\n]*\x60|(?<keyword>(?<![.\w])(?:${SQL_KEYWORDS.replaceAll(" ", "|")})\b)`,
  "gi",
);

/**
 * @param {string} text
 * @returns {string[]} the CSS class of each UTF-16 code unit of text
 */
function classifySQL(text) {
  const classNames = new Array(text.length).fill("");
  for (const match of text.matchAll(SQL_TOKEN_PATTERN)) {
    const className = Object.entries(match.groups ?? {}).find(([, token]) => token !== undefined)?.[0] ?? "";
    classNames.fill(className, match.index, match.index + match[0].length);
  }
  return classNames;
}

/**
 * @param {string} text one line
 * @param {string[]} classNames the result of classifySQL for that line
 * @param {number} lineNumber
 * @param {Span[]} spans the spans to mark
 * @returns {HTMLElement}
 */
function createSQLLine(text, classNames, lineNumber, spans) {
  const isMarked = new Array(text.length).fill(false);
  const getOffset = (/** @type {number} */ column) => [...text].slice(0, column - 1).join("").length;
  for (const span of spans.filter(({ line, endLine }) => line <= lineNumber && lineNumber <= endLine)) {
    const start = span.line === lineNumber ? getOffset(span.column) : text.length - text.trimStart().length;
    isMarked.fill(true, start, span.endLine === lineNumber ? getOffset(span.endColumn) : text.length);
  }
  const code = createElement("code", "");
  for (let start = 0, end = 1; start < text.length; start = end++) {
    while (end < text.length && classNames[end] === classNames[start] && isMarked[end] === isMarked[start]) end++;
    code.append(createElement(isMarked[start] ? "mark" : "span", classNames[start], text.slice(start, end)));
  }
  const line = createElement("div", "sql-line", code);
  line.dataset.line = String(lineNumber);
  return line;
}

/**
 * @param {Source} source
 * @param {number} lineNumber
 * @returns {string} the number that a finding cites: for a model, that in its file, or else "*" and that in its compiled SQL
 */
function formatLineNumber(source, lineNumber) {
  return String(source.fileLines ? source.fileLines[lineNumber - 1] || `*${lineNumber}` : lineNumber);
}

/**
 * Replaces the content of container by the lines of source, with each of annotations under its line.
 * @param {HTMLElement} container
 * @param {Source} source
 * @param {Annotation[]} annotations those whose span is in source
 */
function drawSQL(container, source, annotations) {
  const spans = annotations.flatMap(({ isFinding, span }) => (isFinding && span ? [span] : []));
  container.replaceChildren();
  for (const excerpt of source.excerpts) {
    const classNames = classifySQL(excerpt.text);
    let offset = 0;
    for (const [index, text] of excerpt.text.split("\n").entries()) {
      const lineNumber = excerpt.firstLine + index;
      const line = createSQLLine(text, classNames.slice(offset, offset + text.length), lineNumber, spans);
      line.dataset.label = text.trim() ? formatLineNumber(source, lineNumber) : " ";
      line.classList.toggle("first", index === 0);
      container.append(line);
      offset += text.length + 1;
      for (const annotation of annotations.filter(({ span }) => span?.endLine === lineNumber)) {
        const className = annotation.isFinding ? "annotation marked" : "annotation";
        container.append(createElement("div", className, createElement("b", "", annotation.label), `: ${annotation.text}`));
      }
    }
  }
}
