import { connect } from "node:net";
import { HOST } from "../../lib/ports.js";
import { INPUT_RATE, TICK_RATE } from "../rules.js";
import type { Join, Sighting } from "../system.js";
import { Frame, frameOf, KINDS, readFrames, STEPS_PER_METRE, STEPS_PER_RADIAN } from "./node-frames.js";

let rooms = 0;

export const join: Join = async (
  port,
  kind,
  room = String(rooms++),
  { sample, onUpdate, onMoved, onLost },
) => {
  const socket = connect(port, HOST).on("close", () => onLost("its socket closed"));
  const inputsInPacket = kind === "town" ? INPUT_RATE / TICK_RATE : 1;
  const inputs: number[] = [];
  let seen = new Map<number, Sighting>();
  let ticks = 0;

  function readPoses(values: number[]): void {
    seen = new Map();
    for (let at = 1; at < values.length; at += 4) {
      const [x, z] = [values[at + 1] / STEPS_PER_METRE, values[at + 2] / STEPS_PER_METRE];
      seen.set(values[at], { x, z, heading: values[at + 3] / STEPS_PER_RADIAN });
    }
    onUpdate(++ticks);
  }

  socket.write(frameOf([Frame.Join, KINDS.indexOf(kind), Number(room)]));
  const seat = await new Promise<number>((resolve) =>
    readFrames(socket, (values) => {
      const type: Frame = values[0];
      if (type === Frame.Join) resolve(values[1]);
      else if (type === Frame.Poses) readPoses(values);
      else onMoved({ turn: values[1], card: values[2] });
    }),
  );
  return {
    room,
    id: seat,
    act() {
      const { x, z, aim } = sample();
      if (inputs.push(x, z, aim * STEPS_PER_RADIAN) === 3 * inputsInPacket)
        socket.write(frameOf([Frame.Inputs, ...inputs.splice(0)]));
    },
    move: ({ turn, card }) => socket.write(frameOf([Frame.Move, turn, card])),
    hero: (id) => seen.get(id as number),
    places: () => [...seen.values()],
  };
};
