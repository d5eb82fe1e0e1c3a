// Parts that the models and the level are made from.

import * as THREE from "three";

export type Solid = THREE.Mesh<THREE.BufferGeometry, THREE.MeshLambertMaterial>;
export type Decal = THREE.Mesh<THREE.BufferGeometry, THREE.MeshBasicMaterial>;

/** `glow` is how much of its colour it keeps in the dark. */
export function solid(
  geometry: THREE.BufferGeometry,
  color: string,
  [x, y, z] = [0, 0, 0],
  glow = 0.2,
): Solid {
  const material = new THREE.MeshLambertMaterial({
    color,
    emissive: color,
    emissiveIntensity: glow,
    flatShading: true,
  });
  const mesh = new THREE.Mesh(geometry, material);
  mesh.position.set(x, y, z);
  return mesh;
}

/** Lies just above the floor. */
export function decal(geometry: THREE.BufferGeometry, color: string, opacity: number): Decal {
  const material = new THREE.MeshBasicMaterial({ color, opacity, transparent: true, depthWrite: false });
  return new THREE.Mesh(geometry.rotateX(-Math.PI / 2).translate(0, 0.05, 0), material);
}

/** A disc, or a sector that faces +Z, which fades towards its rim. It costs far less than a real light or shadow. */
export function pool(
  radius: number,
  color: string,
  opacity: number,
  angle = 2 * Math.PI,
  rimAlpha = 0,
): Decal {
  const geometry = new THREE.CircleGeometry(radius, 24, -Math.PI / 2 - angle / 2, angle);
  const { count } = geometry.getAttribute("position");
  const colors = Array.from({ length: count }, (_, index) => [1, 1, 1, index === 0 ? 1 : rimAlpha]);
  geometry.setAttribute("color", new THREE.Float32BufferAttribute(colors.flat(), 4));
  const mesh = decal(geometry, color, opacity);
  mesh.material.vertexColors = true;
  return mesh;
}

export function dispose(root: THREE.Object3D): void {
  root.removeFromParent();
  root.traverse((part) => {
    const { geometry, material } = part as Partial<Solid>;
    geometry?.dispose();
    material?.dispose();
  });
}
