import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { assetUrl } from "tidewire/host";
import { pool, type Solid } from "./shapes.js";

const KNEE_HEIGHT = 0.4;

function moonlight(): THREE.Light {
  const moon = new THREE.DirectionalLight("#e6e8ff", 1.7);
  moon.position.set(-12, 20, 7);
  moon.castShadow = true;
  moon.shadow.camera = new THREE.OrthographicCamera(-17, 17, 17, -17, 1, 50);
  moon.shadow.mapSize.set(1536, 1536);
  moon.shadow.normalBias = 0.05;
  // Only the level casts shadows, and it never moves.
  moon.shadow.autoUpdate = false;
  moon.shadow.needsUpdate = true;
  return moon;
}

function facesOf(mesh: THREE.Mesh): { face: THREE.Triangle; bounds: THREE.Box3 }[] {
  const corners = mesh.geometry.toNonIndexed().applyMatrix4(mesh.matrixWorld).getAttribute("position");
  return Array.from({ length: corners.count / 3 }, (_, index) => {
    const face = new THREE.Triangle().setFromAttributeAndIndices(
      corners,
      3 * index,
      3 * index + 1,
      3 * index + 2,
    );
    return { face, bounds: new THREE.Box3().setFromPoints([face.a, face.b, face.c]) };
  });
}

/** The same file that the server bakes its navmesh from, with its lights. */
export class Level {
  readonly root = new THREE.Group();
  readonly solids: Solid[] = [];
  private readonly faces: ReturnType<typeof facesOf>;

  static async load(): Promise<Level> {
    return new Level((await new GLTFLoader().loadAsync(assetUrl("level.glb"))).scene);
  }

  private constructor(model: THREE.Object3D) {
    this.root.add(model, moonlight(), new THREE.HemisphereLight("#9a9cff", "#54407a", 1.35));
    model.updateMatrixWorld();
    model.traverse((part) => {
      if (part.userData.isLamp) this.root.add(pool(2.4, "#ffc46b", 0.55).translateOnAxis(part.position, 1));
      if (part instanceof THREE.Mesh) this.solids.push(part as Solid);
    });
    for (const mesh of this.solids) {
      // Lambert's shading is cheap enough for a phone, or for no graphics card at all.
      const { color, emissive } = mesh.material;
      mesh.material = new THREE.MeshLambertMaterial({ color, emissive, flatShading: true });
      mesh.castShadow = mesh.receiveShadow = true;
    }
    this.faces = this.solids.flatMap(facesOf);
  }

  /** Pulls the rim of a pool of light in, to where each of its rays meets a wall. */
  trimToWalls(light: THREE.Mesh, range: number): void {
    const origin = light.localToWorld(new THREE.Vector3(0, KNEE_HEIGHT, 0));
    const size = new THREE.Vector3(2 * range, 2 * range * Math.abs(Math.sin(light.rotation.x)), 2 * range);
    const reach = new THREE.Box3().setFromCenterAndSize(origin, size);
    const near = this.faces.filter(({ bounds }) => bounds.intersectsBox(reach));
    const rim = light.geometry.getAttribute("position");
    const [spoke, hit, ray] = [new THREE.Vector3(), new THREE.Vector3(), new THREE.Ray(origin)];
    for (let index = 1; index < rim.count; index++) {
      spoke.fromBufferAttribute(rim, index).setY(0);
      ray.direction.copy(spoke).transformDirection(light.matrixWorld);
      let length = range;
      for (const { face } of near) {
        if (ray.intersectTriangle(face.a, face.b, face.c, true, hit))
          length = Math.min(length, hit.distanceTo(origin));
      }
      // A spoke without a length would lose its direction.
      spoke.setLength(Math.max(length, 0.01));
      rim.setX(index, spoke.x).setZ(index, spoke.z);
    }
    rim.needsUpdate = true;
  }
}
