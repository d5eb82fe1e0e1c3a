import * as THREE from "three";
import { element } from "./hud.js";
import type { Level } from "./level.js";
import { type Kind, type Model, MODELS, type Pose, type Sizes } from "./models.js";

const RUNNING_SPEED = 4;

/** One entity on the screen: its model, and the name above it. */
export class Figure {
  readonly root = new THREE.Group();
  readonly label = element("span", "label");
  isActive = false;
  private readonly model: Model;
  private readonly previous = new THREE.Vector3();
  private readonly pose: Pose = {
    seconds: Math.random() * 10,
    pace: 0,
    climb: 0,
    activity: 0,
    color: new THREE.Color(),
    loot: 0,
  };

  constructor(
    readonly kind: Kind,
    sizes: Sizes,
  ) {
    this.model = MODELS[kind](sizes);
    this.root.add(...this.model.parts);
  }

  place(x: number, y: number, z: number, heading: number): void {
    this.root.position.set(x, y, z);
    this.root.rotation.y = heading;
  }

  dress(name: string, color: string, loot: number): void {
    this.pose.color.set(color);
    this.pose.loot = loot;
    this.label.replaceChildren(element("span", "name", name, color));
    if (loot > 0) this.label.append(element("span", "loot", String(loot)));
  }

  animate(dt: number, level: Level): void {
    const { pose, previous, root } = this;
    const step = root.position.clone().sub(previous);
    const speed = dt > 0 ? step.length() / dt : 0;
    previous.copy(root.position);
    pose.seconds += dt;
    pose.pace = THREE.MathUtils.damp(pose.pace, Math.min(speed / RUNNING_SPEED, 1), 12, dt);
    pose.climb = THREE.MathUtils.damp(pose.climb, Math.atan2(step.y, Math.hypot(step.x, step.z)), 12, dt);
    pose.activity = THREE.MathUtils.damp(pose.activity, Number(this.isActive), 9, dt);
    this.model.animate(pose, level);
  }
}
