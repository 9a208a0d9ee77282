// What the console's parts share: elements, lists that change in place, polling, questions and notices.
// Text only ever enters the page as text nodes.
import { type Arguments, hasToken, run, wordsOf } from "./api.js";

export function find<Kind extends Element>(selector: string, kind: new () => Kind): Kind {
  const found = document.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`The page has no ${selector}`);
  return found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function button(className: string, label: string, act: () => unknown): HTMLButtonElement {
  const made = element("button", className, label);
  made.addEventListener("click", act);
  return made;
}

/** Leaves an element alone if it says that already, so that a selection in it lasts. */
export function setText(target: Element, text: string): void {
  if (target.textContent !== text) target.textContent = text;
}

export function swatch(colour: string): HTMLElement {
  const made = element("i", "swatch");
  made.style.background = colour;
  return made;
}

export interface Row<Item> {
  node: Element;
  update(item: Item): void;
}

/** Keeps one row for each id, so that a click or the focus survives each refresh. */
export function keyedList<Item extends { id: string | number }>(
  parent: Element,
  create: (item: Item) => Row<Item>,
): (items: Item[]) => void {
  const rows = new Map<Item["id"], Row<Item>>();
  return (items) => {
    const wanted = new Set(items.map((item) => item.id));
    for (const [id, row] of rows) if (!wanted.has(id) && rows.delete(id)) row.node.remove();
    let next: Element | null = null;
    for (const item of [...items].reverse()) {
      const row = rows.get(item.id) ?? create(item);
      rows.set(item.id, row);
      row.update(item);
      if (!row.node.parentElement || row.node.nextElementSibling !== next) parent.insertBefore(row.node, next);
      next = row.node;
    }
  };
}

/** Runs `step` again and again while the page is in view; a slow one less often. Returns a way to run it at once. */
export function poll(everyMs: number, step: () => Promise<void>): () => void {
  let wake: (() => void) | undefined;
  let hurried = false;
  void (async () => {
    for (;;) {
      const began = performance.now();
      if (hasToken() && !document.hidden) await step();
      await new Promise<void>((resolve) => {
        wake = resolve;
        setTimeout(resolve, hurried ? 0 : Math.min(Math.max(everyMs, 4 * (performance.now() - began)), 5 * everyMs));
      });
      hurried = false;
    }
  })();
  return () => {
    hurried = true;
    wake?.();
  };
}

/** A cleared canvas with as many pixels as the screen gives it, drawn on in CSS pixels. */
export function freshCanvas(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("This browser cannot draw");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return pen;
}

export function duration(seconds: number): string {
  if (seconds < 120) return `${Math.max(Math.floor(seconds), 0)} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} d`;
}

/** Asks the admin, runs the command, and says how it went. */
export async function act(command: "kick" | "ban" | "drain", whom: string, consequence: string, given: Arguments) {
  const dialog = find("dialog", HTMLDialogElement);
  const reason = find("#reason", HTMLInputElement);
  const verb = command.charAt(0).toUpperCase() + command.slice(1);
  find("#question", HTMLElement).replaceChildren(`${verb} `, element("bdi", "", `${whom}?`));
  setText(find("#consequence", HTMLElement), consequence);
  setText(find("#confirm", HTMLElement), verb);
  find("#reason-field", HTMLElement).hidden = command === "drain";
  find("#duration-field", HTMLElement).hidden = command !== "ban";
  dialog.returnValue = reason.value = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (!dialog.returnValue) return;
  if (reason.value) given.reason = reason.value;
  if (command === "ban") given.for = find("#duration", HTMLSelectElement).value;
  const toast = find("#toasts", HTMLElement).appendChild(element("p", "card", `${verb} ${whom}…`));
  try {
    setText(toast, (await run(command, given)).message);
    toast.classList.add("done");
  } catch (error) {
    setText(toast, wordsOf(error));
    toast.classList.add("failed");
  }
  setTimeout(() => toast.remove(), 10000);
}
