/**
 * Text is only ever added as text nodes, so a name from a profile cannot become markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLInputElement>} properties those of an input include all that the page sets
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Clears the canvas and gives it the screen's resolution. Drawing is in CSS pixels.
 * @param {HTMLElement} element
 */
export function startDrawing(element) {
  const canvas = /** @type {HTMLCanvasElement} */ (element);
  const {clientWidth: width, clientHeight: height} = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = 'middle';
  const style = getComputedStyle(canvas);
  pen.font = `${style.fontSize} ${style.fontFamily}`;
  return {pen, width, height, colour: (/** @type {string} */ name) => style.getPropertyValue(`--${name}`)};
}

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
