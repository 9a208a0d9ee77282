// Lines over the last few minutes.
import { freshCanvas } from "./page.js";

const SPANS_MS = [30_000, 60_000, 120_000, 300_000];
const LONGEST_MS = Math.max(...SPANS_MS);
const GAP_MS = 6000;
const MARGIN = { left: 44, right: 8, top: 8, bottom: 20 };

interface Line {
  colour: string;
  points: { atMs: number; value: number }[];
}

/** The first of 1, 2, 5, 10, 20 and so on, times `least`, that reaches `value`. */
function roundUp(value: number, least: number): number {
  for (let power = least; ; power *= 10) {
    const step = [1, 2, 5].find((each) => each * power >= value);
    if (step) return step * power;
  }
}

export class Plot {
  private readonly lines = new Map<string, Line>();

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly leastStep: number,
  ) {
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  add(name: string, colour: string, value: number): void {
    const line = this.lines.get(name) ?? { colour, points: [] };
    this.lines.set(name, line);
    line.points.push({ atMs: performance.now(), value });
  }

  draw(): void {
    const now = performance.now();
    for (const [name, line] of this.lines) {
      line.points = line.points.filter((point) => now - point.atMs < LONGEST_MS);
      if (!line.points.length) this.lines.delete(name);
    }
    const points = [...this.lines.values()].flatMap((line) => line.points);
    const spanMs = SPANS_MS.find((span) => points.every((point) => now - point.atMs < span)) ?? LONGEST_MS;
    const step = roundUp(points.reduce((most, point) => Math.max(most, point.value), 0) / 3.8, this.leastStep);
    const pen = freshCanvas(this.canvas);
    const [right, floor] = [this.canvas.clientWidth - MARGIN.right, this.canvas.clientHeight - MARGIN.bottom];
    const x = (atMs: number) => right - ((now - atMs) / spanMs) * (right - MARGIN.left);
    const y = (value: number) => floor - (value / (4 * step)) * (floor - MARGIN.top);

    for (let i = 0; i <= 4; i++) {
      pen.fillStyle = i ? "#ffffff0f" : "#ffffff30";
      pen.fillRect(MARGIN.left, Math.round(y(i * step)), right - MARGIN.left, 1);
      pen.fillStyle = "#8f9bb0";
      pen.textAlign = "right";
      pen.fillText((i * step).toLocaleString(), MARGIN.left - 8, y(i * step) + 4);
    }
    pen.fillText("now", right, floor + 16);
    pen.textAlign = "left";
    pen.fillText(spanMs > 60_000 ? `${spanMs / 60_000} min ago` : `${spanMs / 1000} s ago`, MARGIN.left, floor + 16);

    pen.lineWidth = 2;
    pen.lineJoin = "round";
    for (const line of this.lines.values()) {
      line.points.forEach((to, i) => {
        const from = line.points[i - 1];
        if (!from || to.atMs - from.atMs > GAP_MS) return;
        const [left, end] = [Math.round(x(from.atMs)), Math.round(x(to.atMs))];
        const path = new Path2D(`M${left} ${y(from.value)}L${end} ${y(to.value)}`);
        pen.strokeStyle = line.colour;
        pen.stroke(path);
        path.lineTo(end, floor);
        path.lineTo(left, floor);
        pen.fillStyle = `${line.colour}14`;
        pen.fill(path);
      });
    }
  }
}
