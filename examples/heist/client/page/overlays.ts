import * as THREE from "three";

type Path = { points: { X: number; Y: number; Z: number }[] };

const PATH_WIDTH = 0.14;

function flat(color: string, opacity: number, options?: THREE.MeshBasicMaterialParameters): THREE.Material {
  const shared = { transparent: true, depthWrite: false, side: THREE.DoubleSide, forceSinglePass: true };
  return new THREE.MeshBasicMaterial({ color, opacity, ...shared, ...options });
}

function reshape(mesh: THREE.Mesh, corners: number[]): void {
  mesh.geometry.dispose();
  mesh.geometry = new THREE.BufferGeometry().setAttribute(
    "position",
    new THREE.Float32BufferAttribute(corners, 3),
  );
}

/** Two triangles for each stretch, since WebGL draws no line wider than a pixel. */
function ribbon({ points }: Path): number[] {
  const corners = points.map(({ X, Y, Z }) => new THREE.Vector3(X, Y, Z));
  return corners.slice(1).flatMap((to, index) => {
    const from = corners[index];
    const side = new THREE.Vector3(to.z - from.z, 0, from.x - to.x).setLength(PATH_WIDTH / 2);
    const [a, b, c, d] = [from, to].flatMap((end) => [end.clone().add(side), end.clone().sub(side)]);
    return [a, b, c, b, d, c].flatMap((corner) => corner.toArray());
  });
}

/** The navmesh and the paths, drawn over the level. */
export class Overlays {
  private readonly faces = new THREE.Mesh(undefined, flat("#2fffc4", 0.3));
  private readonly edges = new THREE.Mesh(undefined, flat("#c8fff0", 0.7, { wireframe: true }));
  private readonly paths = new THREE.Mesh(undefined, flat("white", 0.85, { depthTest: false }));
  readonly root = new THREE.Group().add(this.faces, this.edges, this.paths).translateY(0.1);

  constructor() {
    this.show(false, false);
  }

  show(navmesh: boolean, paths: boolean): void {
    this.faces.visible = this.edges.visible = navmesh;
    this.paths.visible = paths;
  }

  drawNavmesh(triangles: number[]): void {
    reshape(this.faces, triangles);
    reshape(this.edges, triangles);
  }

  drawPaths(paths: Path[]): void {
    reshape(this.paths, paths.flatMap(ribbon));
  }
}
