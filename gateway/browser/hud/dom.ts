// Builds elements, in which a string only ever becomes text, and updates the page to match them.
import { iconOf } from "../art/icons.js";

export type Child = Node | string | false | undefined | Child[];

const nodesOf = (children: Child[]): (Node | string)[] =>
  children.flatMap((child) => (Array.isArray(child) ? nodesOf(child) : child ? [child] : []));

/** `selector` is a tag and its classes, as in "p.hint"; the tag is div if left out. */
export function h(selector: string, ...children: Child[]): HTMLElement {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  element.append(...nodesOf(children));
  return element;
}

export function titled(name: string, element: HTMLElement): HTMLElement {
  element.title = name;
  element.setAttribute("aria-label", name);
  return element;
}

export function button(classes: string, action: (() => unknown) | undefined, ...children: Child[]): HTMLElement {
  const onclick = (event: MouseEvent) => {
    if (event.detail) (event.currentTarget as HTMLElement).blur(); // Space and Enter go back to the game.
    action?.();
  };
  return Object.assign(h(`button${classes}`, children), { disabled: !action, onclick });
}

/** Sets the variable --part, from 0 to 1, for the style sheet. */
export function filled(part: number, element: HTMLElement): HTMLElement {
  element.style.setProperty("--part", part.toFixed(3));
  return element;
}

export const meter = (kind: string, value: number, most: number, text = `${value} / ${most}`) =>
  filled(most ? value / most : 1, h(`.meter.${kind}`, h("span", text)));

export const panel = (title: string, close: () => unknown, ...children: Child[]) =>
  h("section.panel", h("header", h("h2", title), titled("Close", button(".close", close, "×"))), h(".body", children));

export function icon(word: string): SVGElement {
  const svg = (tag: string, attributes: Record<string, string>) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  const picture = svg("svg", { viewBox: "-13 -13 26 26", "aria-hidden": "true" });
  picture.append(...iconOf(word).map(([d, fill]) => svg("path", { d, fill })));
  return picture;
}

/** Changes only what differs, so that a click, a selection or a scroll outlasts an update. */
export function show(parent: Element, ...children: Child[]): void {
  const wanted = [...h("", children).childNodes];
  wanted.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(node);
    else if (old instanceof HTMLElement && old.nodeName === node.nodeName) patch(old, node as HTMLElement);
    else if (!old.isEqualNode(node)) old.replaceWith(node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

function patch(old: HTMLElement, fresh: HTMLElement): void {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = value ?? ""; // The page's policy forbids setting the attribute.
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  old.onclick = fresh.onclick;
  show(old, [...fresh.childNodes]);
}

export function part<K extends keyof HTMLElementTagNameMap>(tag: K, id: string): HTMLElementTagNameMap[K] {
  return document.querySelector(`${tag}#${id}`) as HTMLElementTagNameMap[K];
}
