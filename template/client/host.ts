// The page's half of the client: it draws and reads input, and knows no rules. Lua calls it as `View`.

import { callback, defineHost, fn, list } from "tidewire/host";

const SCORE = { name: "string", color: "string", score: "integer" } as const;
const RIPPLE_MS = 600;
const MARGIN_METRES = 1.5;

const canvas = document.querySelector("canvas")!;
const board = document.querySelector("ol")!;
const best = document.querySelector("output")!;
const pen = canvas.getContext("2d")!;
let ripples: { x: number; z: number; color: string; at: number }[] = [];
let shownScores = "";

function circle(x: number, z: number, radius: number): void {
  pen.beginPath();
  pen.arc(x, z, radius, 0, 2 * Math.PI);
}

function fillGlowing(color: string): void {
  pen.save();
  pen.fillStyle = pen.shadowColor = color;
  pen.shadowBlur = 0.7 * pen.getTransform().a;
  pen.fill();
  pen.restore();
}

function drawField(width: number, depth: number): void {
  pen.beginPath();
  pen.roundRect(-width / 2, -depth / 2, width, depth, 0.8);
  pen.fillStyle = "#161b3d";
  pen.strokeStyle = "#303a78";
  pen.lineWidth = 0.08;
  pen.fill();
  pen.stroke();
  pen.fillStyle = pen.strokeStyle;
  for (let x = 2 - width / 2; x < width / 2; x += 2) {
    for (let z = 2 - depth / 2; z < depth / 2; z += 2) pen.fillRect(x - 0.04, z - 0.04, 0.08, 0.08);
  }
}

function drawRipples(): void {
  ripples = ripples.filter(({ at }) => performance.now() - at < RIPPLE_MS);
  for (const { x, z, color, at } of ripples) {
    const age = (performance.now() - at) / RIPPLE_MS;
    circle(x, z, 0.3 + 1.5 * Math.sqrt(age));
    pen.globalAlpha = Math.max(1 - age, 0);
    pen.strokeStyle = color;
    pen.stroke();
  }
  pen.globalAlpha = 1;
}

const View = {
  // From here on the pen's unit is a metre, and its origin the middle of the field.
  Clear: fn(["number", "number"], (width, depth) => {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const scale = Math.min(canvas.width / (width + MARGIN_METRES), canvas.height / (depth + MARGIN_METRES));
    pen.setTransform(scale, 0, 0, scale, canvas.width / 2, canvas.height / 2);
    drawField(width, depth);
    drawRipples();
  }),

  DrawStar: fn(["number", "number"], (x, z) => {
    pen.beginPath();
    for (let corner = 0; corner < 10; corner++) {
      const angle = (corner * Math.PI) / 5 + performance.now() / 1500 + x;
      const radius = corner % 2 === 0 ? 0.55 : 0.25;
      pen.lineTo(x + radius * Math.sin(angle), z - radius * Math.cos(angle));
    }
    fillGlowing("#ffd866");
  }),

  DrawPlayer: fn(["number", "number", "string", "string"], (x, z, color, name) => {
    circle(x, z, 0.6);
    fillGlowing(color);
    pen.fillStyle = "#161b3d";
    for (const side of [-0.2, 0.2]) {
      circle(x + side, z - 0.08, 0.09);
      pen.fill();
    }
    // Browsers round a font that is smaller than a pixel.
    pen.save();
    pen.translate(x, z - 0.9);
    pen.scale(0.04, 0.04);
    pen.font = "600 14px system-ui, sans-serif";
    pen.textAlign = "center";
    pen.fillStyle = color;
    pen.fillText(name, 0, 0);
    pen.restore();
  }),

  Ripple: fn(["number", "number", "string"], (x, z, color) => {
    // A hidden tab draws nothing, and must not collect these for ever.
    if (!document.hidden) ripples.push({ x, z, color, at: performance.now() });
  }),

  ShowScores: fn([list(SCORE)], (scores) => {
    if (shownScores === JSON.stringify(scores)) return;
    shownScores = JSON.stringify(scores);
    scores.sort((first, second) => second.score - first.score);
    board.replaceChildren(
      ...scores.map(({ name, color, score }) => {
        // `textContent` keeps a name from being read as HTML.
        const row = Object.assign(document.createElement("li"), { textContent: `${name} ★ ${score}` });
        row.style.color = color;
        return row;
      }),
    );
  }),

  ShowBest: fn(["integer"], (score) => {
    const text = `Your best: ★ ${score}`;
    if (best.value !== text) best.value = text;
  }),

  OnClick: fn([callback(["number", "number"])], (onClick) => {
    canvas.addEventListener("pointerdown", ({ offsetX, offsetY }) => {
      const pixel = new DOMPoint(offsetX * devicePixelRatio, offsetY * devicePixelRatio);
      const { x, y } = pixel.matrixTransform(pen.getTransform().inverse());
      onClick(x, y);
    });
  }),
};

export default defineHost({ expose: { View } });
