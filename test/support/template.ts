import { appendFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { ROOT, tempFolder } from "./games.js";

/** Every star stays in the middle of the field. A player starts away from there, and is sent back by each catch. */
const WITHOUT_CHANCE = `
local catch, onPlayerJoin, update = Game.Catch, OnPlayerJoin, Update
function OnPlayerJoin(uid)
  onPlayerJoin(uid)
  Game.players[uid]:Teleport(Vector(5, 0, 5))
end
function Game:Catch(player, star)
  if player.Position:Distance(Vector(0, 0, 0)) < Rules.REACH then
    player:Teleport(Vector(5, 0, 5))
    catch(self, player, star)
  end
end
function Update()
  for _, star in ipairs(Game.stars) do star:Teleport(Vector(0, 0, 0)) end
  update()
end`;

/** A copy of the template, in which a click on the middle of the field scores exactly one point. */
export function predictableTemplate(): string {
  const game = tempFolder();
  cpSync(join(ROOT, "template"), game, { recursive: true });
  appendFileSync(join(game, "server/main.lua"), WITHOUT_CHANCE);
  return game;
}
