// @ts-check

/** The plans and row flows that have not been drawn. A hidden one cannot be scrolled to its marked line, so it waits. */
const pendingFigures = new Set(findElements(document, ".plan:has(.tree), .flow"));

function drawVisibleFigures() {
  for (const figure of pendingFigures) {
    if (figure.closest("[hidden], details:not([open])")) continue;
    pendingFigures.delete(figure);
    if (figure.matches(".flow")) new RowFlow(figure);
    else new PlanTree(figure);
  }
}

/**
 * Shows one of panels at a time, and changes it with the left and right arrow keys on control.
 * @param {HTMLElement} control
 * @param {HTMLElement[]} panels
 * @param {(index: number) => void} onShow
 * @returns {(index: number) => void} a function that shows the panel nearest to index
 */
function createSwitcher(control, panels, onShow) {
  const showPanel = (/** @type {number} */ index) => {
    const shownIndex = Math.max(0, Math.min(index, panels.length - 1));
    keepPageHeight();
    panels.forEach((panel, i) => (panel.hidden = i !== shownIndex));
    onShow(shownIndex);
  };
  control.addEventListener("keydown", (event) => {
    const targetIndex = getTargetIndex(event, "horizontal", panels.findIndex((panel) => !panel.hidden), panels.length);
    if (targetIndex === undefined) return;
    event.preventDefault();
    showPanel(targetIndex);
  });
  return showPanel;
}

/** @param {HTMLElement} tabList */
function initializeTabs(tabList) {
  const tabs = findElements(tabList, "button");
  const showPlan = createSwitcher(tabList, findElements(/** @type {Element} */ (tabList.nextElementSibling), ".plan"), (index) => {
    const hasFocus = tabList.contains(document.activeElement);
    tabs.forEach((tab, i) => Object.assign(tab, { ariaSelected: String(i === index), tabIndex: i === index ? 0 : -1 }));
    if (hasFocus) tabs[index].focus();
    if (document.readyState !== "loading") drawVisibleFigures();
  });
  tabs.forEach((tab, index) => tab.addEventListener("click", () => showPlan(index)));
  showPlan(tabs.length - 1);
}

/** @param {HTMLElement} element */
function initializeSteps(element) {
  const steps = findElements(element, "figure");
  const [backButton, nextButton] = findElements(element, "nav button");
  let currentIndex = 0;
  const showStep = createSwitcher(element, steps, (index) => {
    currentIndex = index;
    backButton.ariaDisabled = String(index === 0);
    nextButton.ariaDisabled = String(index === steps.length - 1);
    findElement(element, ".position").textContent = `step ${index + 1} of ${steps.length}`;
  });
  backButton.addEventListener("click", () => showStep(currentIndex - 1));
  nextButton.addEventListener("click", () => showStep(currentIndex + 1));
  showStep(0);
}

/** @param {HTMLElement} figure */
function initializeCopyButton(figure) {
  const [button, code] = [findElement(figure, ".copy"), findElement(figure, "pre")];
  button.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected"; // the clipboard is unavailable over plain HTTP
    }
  });
}

/** For each arrow key, the controls that respond to it. */
const ARROW_KEY_CONTROLS = new Map([
  ["ArrowUp", ".graph"],
  ["ArrowDown", ".graph"],
  ["ArrowLeft", ".tabs [aria-selected=true], .steps:has(nav)"],
  ["ArrowRight", ".tabs [aria-selected=true], .steps:has(nav)"],
]);

/**
 * Sends an arrow key that the focused element has no use for, as on load, to the first control in the viewport that has.
 * @param {KeyboardEvent} event
 */
function forwardArrowKey(event) {
  const selector = ARROW_KEY_CONTROLS.get(event.key);
  if (!selector || event.defaultPrevented || hasModifier(event) || document.activeElement?.matches(".scroll")) return;
  const control = findElements(document, selector).find((element) => {
    const { top, bottom } = (element.closest(".scroll") ?? element).getBoundingClientRect();
    return element.checkVisibility() && bottom > 0 && top < innerHeight;
  });
  if (!control) return;
  event.preventDefault();
  control.focus({ preventScroll: true });
  control.dispatchEvent(new KeyboardEvent("keydown", { key: event.key, bubbles: true, cancelable: true }));
}

/** @param {string} hash the fragment of a link to a report, with its "#" */
function openReport(hash) {
  document.getElementById(hash.slice(1))?.closest("details")?.setAttribute("open", "");
  drawVisibleFigures();
}

function toggleTheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

findElements(document, ".tabs").forEach(initializeTabs);
findElements(document, ".steps:has(nav)").forEach(initializeSteps);
findElements(document, ".code").forEach(initializeCopyButton);
for (const link of findElements(document, ".index a")) link.addEventListener("click", () => openReport(link.getAttribute("href") ?? ""));
findElement(document, "#theme").addEventListener("click", toggleTheme);
document.addEventListener("keydown", (event) => event.isTrusted && forwardArrowKey(event));
document.addEventListener("toggle", drawVisibleFigures, { capture: true });
openReport(location.hash);
