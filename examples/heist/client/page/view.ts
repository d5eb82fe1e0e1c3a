import * as THREE from "three";
import { Figure } from "./figure.js";
import { byId, setText } from "./hud.js";
import { Level } from "./level.js";
import type { Kind, Sizes } from "./models.js";
import { Overlays } from "./overlays.js";
import { decal, dispose } from "./shapes.js";

const TO_CAMERA = new THREE.Vector3(0.2, 1, 1.12).normalize();
const LEVEL_CENTRE = new THREE.Vector3(-0.2, 0, 0.6);
/** The metres that a window must show to hold the whole level, and the fewest pixels that a metre may have. */
const WHOLE_LEVEL = { width: 33, height: 20.5 };
const SMALLEST_SCALE = 28;
const FIELD_OF_VIEW = 26;
const LABEL_HEIGHT = 2.3;
const LEVEL_RETRY_MS = 2000;
/** The pixels that the chat and the buttons can take at the foot of a small window. */
const FOOTER_HEIGHT = 220;

/** The 3D picture. */
export class View {
  readonly overlays = new Overlays();
  private readonly canvas = document.querySelector("canvas")!;
  private readonly renderer = new THREE.WebGLRenderer({ canvas: this.canvas, antialias: true, alpha: true });
  private readonly scene = new THREE.Scene();
  private readonly camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW, 1, 10, 150);
  private readonly marker = decal(new THREE.RingGeometry(0.36, 0.5, 24), "white", 0);
  private readonly figures = new Set<Figure>();
  private readonly focus = LEVEL_CENTRE.clone();
  private level?: Level;
  private followed?: Figure;

  constructor(private readonly sizes: Sizes) {
    this.renderer.shadowMap.enabled = true;
    this.scene.add(this.marker, this.overlays.root);
    this.resize();
    addEventListener("resize", () => this.resize());
    void this.loadLevel();
  }

  add(kind: Kind): Figure {
    const figure = new Figure(kind, this.sizes);
    this.figures.add(figure);
    this.scene.add(figure.root);
    if (kind === "thief") byId("labels").append(figure.label);
    return figure;
  }

  remove(figure: Figure): void {
    this.figures.delete(figure);
    figure.label.remove();
    dispose(figure.root);
  }

  follow(figure: Figure): void {
    this.followed = figure;
    figure.label.classList.add("you");
  }

  onPoint(listener: (point: THREE.Vector3) => void): void {
    this.canvas.addEventListener("pointerdown", ({ clientX, clientY }) => {
      const point = this.pick(clientX, clientY);
      if (point === undefined) return;
      this.marker.position.copy(point);
      this.marker.material.opacity = 1;
      listener(point);
    });
  }

  render(dt: number): void {
    if (this.level === undefined) return;
    this.aim(dt);
    this.marker.material.opacity = Math.max(this.marker.material.opacity - dt * 1.5, 0);
    this.marker.scale.setScalar(0.6 + this.marker.material.opacity);
    for (const figure of this.figures) {
      figure.animate(dt, this.level);
      if (figure.label.isConnected) this.placeLabel(figure);
    }
    this.renderer.render(this.scene, this.camera);
  }

  private async loadLevel(): Promise<void> {
    while (this.level === undefined) {
      try {
        this.level = await Level.load();
      } catch (error) {
        console.warn(error);
        setText("level-status", "The level could not be downloaded. Trying again…");
        await new Promise((resolve) => setTimeout(resolve, LEVEL_RETRY_MS));
      }
    }
    byId("level-status").remove();
    this.scene.add(this.level.root);
  }

  private pick(x: number, y: number): THREE.Vector3 | undefined {
    if (this.level === undefined) return undefined;
    const caster = new THREE.Raycaster();
    caster.setFromCamera(new THREE.Vector2((2 * x) / innerWidth - 1, 1 - (2 * y) / innerHeight), this.camera);
    // Loot floats, so whoever clicks on it means the floor below it and not the floor behind.
    const loot = [...this.figures].find(
      ({ kind, root }) =>
        (kind === "gem" || kind === "crown") &&
        caster.ray.distanceToPoint(root.position.clone().setY(root.position.y + 0.8)) < 0.7,
    );
    return loot?.root.position ?? caster.intersectObjects(this.level.solids).at(0)?.point;
  }

  private resize(): void {
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(innerWidth, innerHeight, false);
    this.camera.aspect = innerWidth / innerHeight;
    this.camera.updateProjectionMatrix();
  }

  /** Shows the whole level where it fits. In a smaller window it follows the player, as far as the level's edge. */
  private aim(dt: number): void {
    const { clamp, degToRad } = THREE.MathUtils;
    const fit = Math.min(innerWidth / WHOLE_LEVEL.width, innerHeight / WHOLE_LEVEL.height);
    const scale = Math.max(fit, SMALLEST_SCALE);
    const roomX = Math.max(WHOLE_LEVEL.width - innerWidth / scale, 0) / 2;
    const roomZ = Math.max(WHOLE_LEVEL.height - innerHeight / scale, 0) / 2 / TO_CAMERA.y;
    // The view goes further at the near edge, so that the player stays clear of the chat.
    const footerZ = scale > fit ? FOOTER_HEIGHT / scale / TO_CAMERA.y : 0;
    const { x, z } = this.followed?.root.position ?? LEVEL_CENTRE;
    const goal = new THREE.Vector3(clamp(x, -roomX, roomX), 0, clamp(z, -roomZ, roomZ + footerZ)).add(
      LEVEL_CENTRE,
    );
    this.focus.lerp(goal, 1 - Math.exp(-4 * dt));

    const distance = innerHeight / scale / 2 / Math.tan(degToRad(FIELD_OF_VIEW / 2));
    this.camera.position.copy(this.focus).addScaledVector(TO_CAMERA, distance);
    this.camera.lookAt(this.focus);
    this.camera.updateMatrixWorld();
  }

  private placeLabel({ root, label }: Figure): void {
    const { x, y } = root.position
      .clone()
      .setY(root.position.y + LABEL_HEIGHT)
      .project(this.camera);
    label.style.translate = `${((1 + x) * innerWidth) / 2}px ${((1 - y) * innerHeight) / 2}px`;
  }
}
