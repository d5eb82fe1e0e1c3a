// Keys and a mouse, or two thumbs: the left one walks, and the right one aims and fires.

const KEYS: Record<string, string | undefined> = {
  KeyW: "up",
  ArrowUp: "up",
  KeyS: "down",
  ArrowDown: "down",
  KeyA: "left",
  ArrowLeft: "left",
  KeyD: "right",
  ArrowRight: "right",
  Space: "dash",
  ShiftLeft: "dash",
  KeyE: "rocket",
};
const MOUSE_BUTTONS = ["fire", undefined, "rocket"];
/** In CSS pixels. */
const STICK_REACH = 44;
const DEAD_ZONE = 10;
/** A press counts for this long, so that it is not lost if it is very short, or comes just before a cooldown ends. */
const PRESS_MS = 220;
const AIM_HOLD_MS = 1200;

interface Stick {
  readonly element: HTMLElement;
  pointer?: number;
  from: { x: number; y: number };
  x: number;
  y: number;
}

const canvas = document.querySelector("canvas")!;
const held = new Set<string>();
const pressedAt = new Map<string, number>();
const [walkStick, aimStick] = ["#walk", "#aim"].map((id): Stick => {
  return { element: document.querySelector(id)!, from: { x: 0, y: 0 }, x: 0, y: 0 };
});
let mouse: { x: number; y: number } | undefined;
let aim = Math.PI / 2;
let aimedAt = -Infinity;

/** Where the player's hero is on the screen, in CSS pixels. The scene keeps this up to date. */
export const heroOnScreen = { x: 0, y: 0 };

function setHeld(action: string | undefined, isDown: boolean): void {
  if (action === undefined) return;
  if (isDown && !held.has(action)) pressedAt.set(action, performance.now());
  if (isDown) held.add(action);
  else held.delete(action);
}

function moveStick(stick: Stick, x: number, y: number): void {
  const length = Math.hypot(x, y);
  const scale = length < DEAD_ZONE ? 0 : Math.min(STICK_REACH / length, 1);
  [stick.x, stick.y] = [x * scale, y * scale];
  stick.element.style.setProperty("--knob", `${stick.x}px ${stick.y}px`);
}

function releaseSticks({ pointerId }: PointerEvent): void {
  for (const stick of [walkStick, aimStick].filter(({ pointer }) => pointer === pointerId)) {
    stick.pointer = undefined;
    stick.element.style.cssText = "";
    moveStick(stick, 0, 0);
  }
}

addEventListener("keydown", ({ code }) => setHeld(KEYS[code], true));
addEventListener("keyup", ({ code }) => setHeld(KEYS[code], false));
addEventListener("blur", () => held.clear());
canvas.addEventListener("mousedown", ({ button }) => setHeld(MOUSE_BUTTONS[button], true));
addEventListener("mouseup", ({ button }) => setHeld(MOUSE_BUTTONS[button], false));
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
canvas.addEventListener("pointerdown", (event) => {
  if (event.pointerType === "mouse") return;
  // A tap would otherwise count as a click of the mouse too.
  event.preventDefault();
  const { clientX: x, clientY: y, pointerId } = event;
  const stick = x < innerWidth / 2 ? walkStick : aimStick;
  Object.assign(stick, { pointer: pointerId, from: { x, y } });
  Object.assign(stick.element.style, { left: `${x}px`, top: `${y}px` });
  mouse = undefined;
});
addEventListener("pointermove", ({ clientX: x, clientY: y, pointerId, pointerType }) => {
  if (pointerType === "mouse") mouse = { x, y };
  for (const stick of [walkStick, aimStick])
    if (stick.pointer === pointerId) moveStick(stick, x - stick.from.x, y - stick.from.y);
});
addEventListener("pointerup", releaseSticks);
addEventListener("pointercancel", releaseSticks);
for (const action of ["dash", "rocket"])
  document
    .getElementById(action)!
    .addEventListener("pointerdown", () => pressedAt.set(action, performance.now()));

export function readInput(): {
  x: number;
  z: number;
  aim: number;
  fire: boolean;
  rocket: boolean;
  dash: boolean;
} {
  const axis = (less: string, more: string): number => Number(held.has(more)) - Number(held.has(less));
  const wasPressed = (action: string): boolean =>
    performance.now() - (pressedAt.get(action) ?? -Infinity) < PRESS_MS;
  const x = axis("left", "right") + walkStick.x;
  const z = axis("up", "down") + walkStick.y;
  const isAiming = aimStick.x !== 0 || aimStick.y !== 0;
  if (isAiming) aim = Math.atan2(aimStick.x, aimStick.y);
  else if (mouse !== undefined) aim = Math.atan2(mouse.x - heroOnScreen.x, mouse.y - heroOnScreen.y);
  // The thumb that has aimed is also the one that presses the rocket's button, so the aim must hold meanwhile.
  else if ((x !== 0 || z !== 0) && performance.now() - aimedAt > AIM_HOLD_MS) aim = Math.atan2(x, z);
  if (isAiming) aimedAt = performance.now();
  const fire = pressedAt.delete("fire") || held.has("fire") || isAiming;
  return { x, z, aim, fire, rocket: wasPressed("rocket"), dash: wasPressed("dash") };
}
