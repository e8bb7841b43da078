import type { Interval } from "./api";
import { theme } from "./colours";
import { formatTime } from "./format";

/** Between times and the CSS pixels of a canvas. */
export class Scale {
  readonly perPixel: number;

  constructor(readonly window: Interval, readonly width: number) {
    this.perPixel = (window.to - window.from) / Math.max(width, 1);
  }

  /** Held to just outside the canvas, where drawing is still exact. */
  x(time: number): number {
    return Math.max(-20, Math.min(this.width + 20, (time - this.window.from) / this.perPixel));
  }

  time(x: number): number {
    return this.window.from + x * this.perPixel;
  }

  /** At round times, far enough apart for their labels. */
  ticks(): { x: number; label: string }[] {
    const { from, to } = this.window;
    const least = Math.max(1, this.perPixel * (Math.abs(to) > 1e4 * (to - from) ? 125 : 85));
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const first = Math.ceil(from / step);
    return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => {
      const time = (first + index) * step;
      return { x: Math.round(this.x(time)), label: formatTime(time, step, to) };
    });
  }

  drawAxis(context: CanvasRenderingContext2D, height: number, baseline: number): void {
    for (const { x, label } of this.ticks()) {
      context.fillStyle = theme().line;
      context.fillRect(x, 0, 1, height);
      context.fillStyle = theme().text;
      context.fillText(label, x + 5, baseline);
    }
  }
}
