// How each thing looks. The pen's unit is a metre, and a sprite is drawn around the origin.

import type { Box } from "./shapes.js";

type Pen = CanvasRenderingContext2D;

export const INK = "#1d2140";
export const GOLD = "#ffd23f";
export const SHADOW = "#1d214033";
const WALL_HEIGHT = 0.55;

export function colourOf(isAlly: boolean): string {
  return isAlly ? "#2fa8ff" : "#ff4d6a";
}

function paint(pen: Pen, colour: string, isOutlined: boolean): void {
  pen.fillStyle = colour;
  pen.fill();
  if (!isOutlined) return;
  pen.strokeStyle = INK;
  pen.lineWidth = 0.07;
  pen.lineJoin = "round";
  pen.stroke();
}

export function disc(
  pen: Pen,
  x: number,
  y: number,
  radius: number,
  colour: string,
  isOutlined = false,
): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  paint(pen, colour, isOutlined);
}

export function slab(
  pen: Pen,
  [x, y, width, height]: number[],
  corner: number,
  colour: string,
  isOutlined = false,
): void {
  pen.beginPath();
  pen.roundRect(x, y, width, height, corner);
  paint(pen, colour, isOutlined);
}

function polygon(pen: Pen, points: number[], colour: string): void {
  pen.beginPath();
  for (let index = 0; index < points.length; index += 2) pen.lineTo(points[index], points[index + 1]);
  pen.closePath();
  paint(pen, colour, true);
}

export function label(pen: Pen, text: string, x: number, y: number, size: number, colour: string): void {
  pen.save();
  pen.translate(x, y);
  // Browsers lay out very small fonts badly, so the text is set large and scaled down.
  pen.scale(size / 20, size / 20);
  Object.assign(pen, { font: "800 20px system-ui, sans-serif", textAlign: "center", lineJoin: "round" });
  Object.assign(pen, { lineWidth: 5, strokeStyle: INK, fillStyle: colour });
  pen.strokeText(text, 0, 0);
  pen.fillText(text, 0, 0);
  pen.restore();
}

const HATS: Record<string, ((pen: Pen) => void) | undefined> = {
  cap(pen) {
    slab(pen, [-0.1, -0.45, 0.7, 0.15], 0.07, "#f5f7ff", true);
    polygon(pen, [-0.38, -0.3, -0.3, -0.6, 0, -0.7, 0.28, -0.6, 0.34, -0.3], "#7a5cff");
  },
  flower(pen) {
    for (let petal = 0; petal < 5; petal++)
      disc(
        pen,
        0.2 + 0.2 * Math.sin(petal * 1.257),
        -0.52 + 0.2 * Math.cos(petal * 1.257),
        0.14,
        "#ffc2e2",
        true,
      );
    disc(pen, 0.2, -0.52, 0.12, GOLD, true);
  },
  horns(pen) {
    for (const side of [-1, 1])
      polygon(
        pen,
        [side * 0.16, -0.42, side * 0.42, -0.56, side * 0.52, -0.88, side * 0.64, -0.48, side * 0.42, -0.22],
        "#fff4dc",
      );
  },
  crown(pen) {
    polygon(
      pen,
      [-0.32, -0.34, -0.42, -0.8, -0.17, -0.6, 0, -0.88, 0.17, -0.6, 0.42, -0.8, 0.32, -0.34],
      GOLD,
    );
  },
};

export function drawHero(pen: Pen, colour: string, heading: number, hat: string): void {
  const [x, y] = [Math.sin(heading), Math.cos(heading)];
  disc(pen, 0.06, 0.18, 0.54, SHADOW);
  pen.save();
  pen.rotate(Math.PI / 2 - heading);
  slab(pen, [0.2, -0.13, 0.72, 0.26], 0.06, "#4a5080", true);
  slab(pen, [0.78, -0.17, 0.18, 0.34], 0.05, "#dfe4ff", true);
  pen.restore();
  disc(pen, 0, 0, 0.5, colour, true);
  disc(pen, -0.13, -0.17, 0.24, "#ffffff38");
  for (const side of [-0.17, 0.17]) {
    disc(pen, side + 0.13 * x, 0.12 * y, 0.15, "#fff");
    disc(pen, side + 0.19 * x, 0.18 * y, 0.075, INK);
  }
  HATS[hat]?.(pen);
}

export function drawRocket(pen: Pen, colour: string, heading: number): void {
  pen.rotate(Math.PI / 2 - heading);
  disc(pen, -0.5, 0, 0.16 + 0.1 * Math.random(), GOLD);
  polygon(pen, [-0.1, 0, -0.45, -0.3, -0.45, 0.3], colour);
  polygon(pen, [-0.35, -0.15, 0.2, -0.15, 0.5, 0, 0.2, 0.15, -0.35, 0.15], "#f5f7ff");
}

export function drawPickup(pen: Pen, kind: string, time: number): void {
  disc(pen, 0, 0.1, 0.72 + 0.06 * Math.sin(time * 4), "#ffffff55");
  pen.translate(0, 0.07 * Math.sin(time * 3) - 0.05);
  slab(pen, [-0.42, -0.38, 0.84, 0.76], 0.14, kind === "crate" ? "#ff9f1c" : "#f5f7ff", true);
  if (kind === "crate") {
    for (const x of [-0.28, -0.07, 0.14]) slab(pen, [x, -0.22, 0.14, 0.44], 0.07, INK);
  } else {
    slab(pen, [-0.26, -0.09, 0.52, 0.18], 0.04, "#18b368");
    slab(pen, [-0.09, -0.26, 0.18, 0.52], 0.04, "#18b368");
  }
}

export function drawWall(pen: Pen, { x, z, width, depth }: Box): void {
  const [left, top] = [x - width / 2, z - depth / 2 - WALL_HEIGHT / 2];
  slab(pen, [left + 0.2, top + 0.5, width + 0.1, depth + 0.3], 0.2, SHADOW);
  slab(pen, [left, top, width, depth + WALL_HEIGHT], 0.14, "#565d99", true);
  for (let across = 0; across < width; across++) {
    for (let down = 0; down < depth; down++)
      slab(
        pen,
        [left + across + 0.06, top + down + 0.06, 0.88, 0.88],
        0.1,
        (across + down) % 2 ? "#9aa3e0" : "#aab2ea",
      );
  }
}

export function drawBush(pen: Pen, { x, z, width, depth }: Box, time: number): void {
  slab(pen, [x - width / 2, z - depth / 2, width + 0.15, depth + 0.25], 0.5, SHADOW);
  slab(pen, [x - width / 2, z - depth / 2, width, depth], 0.5, "#17734d");
  for (const [radius, rise, colour] of [
    [0.68, 0, "#17734d"],
    [0.53, 0.09, "#25a05a"],
    [0.24, 0.24, "#4cc76a"],
  ] as const) {
    for (let left = x - width / 2 + 0.5; left < x + width / 2; left++) {
      for (let top = z - depth / 2 + 0.5; top < z + depth / 2; top++) {
        const sway =
          rise * (0.25 * Math.sin(time * 1.7 + left + top * 2) + 0.7 * Math.sin(left * 7 + top * 13));
        disc(pen, left + sway, top - rise, radius, colour);
      }
    }
  }
}
