// What each kind of entity looks like. All face +Z.

import * as THREE from "three";
import type { Level } from "./level.js";
import { decal, pool, solid } from "./shapes.js";

/** What the rules say, so that the picture agrees with them. */
export interface Sizes {
  sightRange: number;
  sightAngle: number;
  campRadius: number;
}

export interface Pose {
  seconds: number;
  /** From 0 when it stands to 1 when it runs. */
  pace: number;
  /** Radians uphill. */
  climb: number;
  /** Eases from 0 to 1 as a guard gives chase or a door opens. */
  activity: number;
  color: THREE.Color;
  loot: number;
}

export interface Model {
  parts: THREE.Object3D[];
  animate(pose: Pose, level: Level): void;
}

const GEM = "#4fe8ff";
const GOLD = "#ffc93d";
const INK = "#1d1b38";
const LAMPLIGHT = new THREE.Color("#ffe08a");
const ALARM = new THREE.Color("#ff4d5e");
const MOST_GEMS_SHOWN = 5;

const group = (...parts: THREE.Object3D[]): THREE.Group => new THREE.Group().add(...parts);
const ball = (radius: number): THREE.BufferGeometry => new THREE.SphereGeometry(radius, 10, 8);
const drum = (top: number, bottom: number, height: number, sides = 10): THREE.BufferGeometry =>
  new THREE.CylinderGeometry(top, bottom, height, sides);
const gemShape = (size: number): THREE.BufferGeometry => new THREE.OctahedronGeometry(size).scale(1, 1.35, 1);

function waddle(body: THREE.Object3D, { seconds, pace }: Pose): void {
  body.position.y = Math.abs(Math.sin(seconds * 11)) * 0.16 * pace;
  body.rotation.set(0.18 * pace, 0, Math.sin(seconds * 11) * 0.1 * pace);
}

function hover(item: THREE.Object3D, { seconds }: Pose): void {
  item.position.y = 0.8 + Math.sin(seconds * 2.4) * 0.1;
  item.rotation.y = seconds * 1.4;
}

function thief(): Model {
  const fur = [
    solid(drum(0.24, 0.4, 0.75), "white", [0, 0.42, 0], 0.4),
    solid(ball(0.43), "white", [0, 1.1, 0], 0.4),
    solid(drum(0, 0.17, 0.38, 4), "white", [-0.25, 1.56, 0], 0.4),
    solid(drum(0, 0.17, 0.38, 4), "white", [0.25, 1.56, 0], 0.4),
    solid(ball(0.17).scale(1, 1, 2.2).rotateX(0.6), "white", [0, 0.45, -0.55], 0.4),
  ];
  const mask = solid(drum(0.43, 0.45, 0.22), INK, [0, 1.14, 0]);
  const eyes = [-0.16, 0.16].map((x) => solid(ball(0.085), "white", [x, 1.15, 0.39], 1));
  const gems = Array.from({ length: MOST_GEMS_SHOWN }, () => solid(gemShape(0.17), GEM, [0, 0, 0], 0.6));
  const body = group(...fur, mask, ...eyes);
  body.scale.setScalar(1.1);
  return {
    parts: [body, pool(0.75, INK, 0.7), ...gems],
    animate(pose) {
      waddle(body, pose);
      for (const { material } of fur) material.emissive.copy(material.color.copy(pose.color));
      gems.forEach((carried, index) => {
        const angle =
          pose.seconds * 2 + (index * 2 * Math.PI) / THREE.MathUtils.clamp(pose.loot, 1, gems.length);
        carried.position.set(Math.sin(angle) * 0.75, 0.9, Math.cos(angle) * 0.75);
        carried.visible = index < pose.loot;
      });
    },
  };
}

function guard({ sightRange, sightAngle }: Sizes): Model {
  const body = group(
    solid(drum(0.32, 0.46, 1), "#d63a52", [0, 0.55, 0]),
    solid(drum(0.42, 0.44, 0.12), GOLD, [0, 0.5, 0]),
    solid(ball(0.33), "#ffd9b8", [0, 1.25, 0]),
    solid(drum(0.3, 0.35, 0.6), "#34305e", [0, 1.7, -0.03]),
    solid(gemShape(0.1), GOLD, [0, 1.68, 0.31], 0.8),
    solid(drum(0.12, 0.16, 0.3, 6), "#ffe9a8", [0.36, 0.8, 0.46], 1),
    ...[-0.12, 0.12].map((x) => solid(ball(0.05), INK, [x, 1.28, 0.3])),
  );
  const sight = pool(sightRange, "white", 0.85, sightAngle, 0.22);
  const alarm = group(
    solid(drum(0.14, 0.07, 0.5), "#ff4d5e", [0, 0.48, 0], 1),
    solid(ball(0.1), "#ff4d5e", [0, 0, 0], 1),
  );
  alarm.position.y = 2.35;
  return {
    parts: [body, pool(0.8, INK, 0.7), sight, alarm],
    animate(pose, level) {
      sight.rotation.x = -pose.climb;
      level.trimToWalls(sight, sightRange);
      waddle(body, pose);
      sight.material.color.lerpColors(LAMPLIGHT, ALARM, pose.activity);
      alarm.scale.setScalar(pose.activity);
    },
  };
}

function gem(): Model {
  const stone = solid(gemShape(0.34), GEM, [0, 0, 0], 0.5);
  return { parts: [stone, pool(0.9, GEM, 0.55)], animate: (pose) => hover(stone, pose) };
}

function crown(): Model {
  const spikes = Array.from({ length: 6 }, (_, index) =>
    solid(
      drum(0, 0.2, 0.5, 4)
        .translate(0.42, 0.65, 0)
        .rotateY((index * Math.PI) / 3),
      GOLD,
      [0, 0, 0],
      0.5,
    ),
  );
  const band = solid(drum(0.6, 0.5, 0.35, 12), GOLD, [0, 0.25, 0], 0.5);
  const item = group(band, solid(ball(0.33), "#d63a52", [0, 0.45, 0]), ...spikes);
  return { parts: [item, pool(2.2, GOLD, 0.7)], animate: (pose) => hover(item, pose) };
}

function door(): Model {
  const gate = group(
    ...[-1.2, -0.72, -0.24, 0.24, 0.72, 1.2].map((x) => solid(drum(0.07, 0.07, 1.9, 6), GOLD, [x, 0.95, 0])),
    ...[0.5, 1.5].map((y) => solid(new THREE.BoxGeometry(3, 0.14, 0.18), GOLD, [0, y, 0])),
  );
  return { parts: [gate], animate: ({ activity }) => void (gate.position.y = -1.82 * activity) };
}

function floorSwitch(): Model {
  const button = solid(drum(0.55, 0.6, 0.2, 16), GOLD, [0, 0.12, 0], 0.5);
  return {
    parts: [button, solid(drum(0.78, 0.84, 0.1, 16), INK, [0, 0.05, 0]), pool(1.7, GOLD, 0.6)],
    animate: ({ seconds }) => void (button.material.emissiveIntensity = 0.5 + Math.sin(seconds * 4) * 0.25),
  };
}

function camp({ campRadius }: Sizes): Model {
  const ring = decal(new THREE.RingGeometry(campRadius - 0.16, campRadius, 48), "#8dffb0", 1);
  return {
    parts: [ring, pool(campRadius, "#8dffb0", 0.5, 2 * Math.PI, 0.3)],
    animate: ({ seconds }) => void (ring.material.opacity = 0.8 + Math.sin(seconds * 3) * 0.2),
  };
}

export const MODELS = { thief, guard, gem, crown, door, switch: floorSwitch, camp };

export type Kind = keyof typeof MODELS;
