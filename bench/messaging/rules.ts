// The game that every system runs. game/ has its messages as a .proto file, and these rules in Lua.

/** A request. */
export interface Move {
  sequence: number;
  entity: number;
  x: number;
  z: number;
  stance: string;
  jumping: boolean;
}

/** A reply, and also a push. */
export interface Pose {
  sequence: number;
  entity: number;
  x: number;
  z: number;
  animation: string;
  grounded: boolean;
}

/** Makes the server broadcast `count` poses in one turn of its event loop. */
export interface Tick {
  first: number;
  count: number;
}

export function playerMove(entity: number, sequence: number): Move {
  return {
    sequence,
    entity,
    x: (sequence % 4096) / 8,
    z: (entity % 1024) / 4,
    stance: sequence % 3 === 0 ? "sprint" : "walk",
    jumping: sequence % 7 === 0,
  };
}

export function applyMove(move: Move): Pose {
  const step = move.stance === "sprint" ? 0.5 : 0.25;
  return {
    sequence: move.sequence,
    entity: move.entity,
    x: move.x + step,
    z: move.z - step,
    animation: move.jumping ? "jump" : move.stance,
    grounded: !move.jumping,
  };
}

export function npcPose(sequence: number): Pose {
  return {
    sequence,
    entity: 1000 + (sequence % 50),
    x: (sequence % 4096) / 8,
    z: (sequence % 1024) / 4,
    animation: sequence % 3 === 0 ? "sprint" : "walk",
    grounded: sequence % 7 !== 0,
  };
}

export function runTick({ first, count }: Tick, broadcast: (pose: Pose) => void): void {
  for (let sequence = first; sequence < first + count; sequence++) broadcast(npcPose(sequence));
}
