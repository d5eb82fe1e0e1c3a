import { expect, it } from "vitest";
import { stageOf } from "../../../../test/support/stage.js";

it("sends one packet each way for an input and a tick, with the acknowledgements inside", async () => {
  const { stage } = stageOf({}, (room) => {
    const ball = room.world.spawn({ kind: "ball" });
    room.handle("E_ASK", () => undefined);
    return { update: () => void (ball.position = { x: ball.position.x + 0.1, y: 0, z: 0 }) };
  });
  const packets = { up: 0, down: 0 };
  const { dial } = stage;
  stage.dial = (listener) => {
    const socket = dial({ ...listener, receive: (bytes) => (packets.down++, listener.receive(bytes)) });
    return { ...socket, send: (bytes) => (packets.up++, socket.send(bytes)) };
  };
  const client = stage.addClient();
  async function play(seconds: number): Promise<void> {
    for (let tick = 0; tick < seconds * 20; tick++) {
      client.send("E_ASK", {});
      await stage.advance(0.05);
    }
  }
  await play(3);
  packets.up = packets.down = 0;
  await play(10);
  // The ten more are the clock's probes.
  expect(packets).toEqual({ up: 210, down: 210 });

  // Without an acknowledgement the server would stop sending poses.
  await stage.advance(5);
  expect(client.world.entities()[0].position.x).toBeGreaterThan(35);
});
