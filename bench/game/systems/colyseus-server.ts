// As in tidewire's rooms, the rules run on plain objects, which are quicker than schemas, and each tick assigns the results.

import { type Client, Room } from "@colyseus/core";
import { Encoder, StateView } from "@colyseus/schema";
import { serveColyseus } from "../../lib/colyseus.js";
import * as rules from "../rules.js";
import type { Listen } from "../system.js";
import { ArenaState, Hero, HeroInput, Npc, TownState } from "./colyseus-state.js";

/** Colyseus asks for this in a warning, once the town's views outgrow its default. */
Encoder.BUFFER_SIZE = 256 * 1024;

function assign(shown: rules.Place, { x, z }: rules.Place): void {
  shown.x = x;
  shown.z = z;
}

function addNpcs<Place extends rules.Place>(state: ArenaState | TownState, places: Place[]) {
  return places.map((place, index) => {
    const shown = new Npc({ x: place.x, z: place.z });
    state.npcs.set(String(index), shown);
    return { place, shown };
  });
}

class Arena extends Room<{ state: ArenaState }> {
  override maxClients = rules.CAPACITY.arena;
  override state = new ArenaState();
  private readonly heroes: (rules.Place & { input: rules.Input; shown: Hero })[] = [];
  private readonly heroOf = new Map<string, Arena["heroes"][number]>();

  override onCreate(): void {
    const chasers = addNpcs(this.state, rules.chaserPlaces());
    this.onMessage("input", ({ sessionId }: Client, input: rules.Input) => {
      const hero = this.heroOf.get(sessionId)!;
      hero.input = input;
      hero.shown.heading = input.aim;
    });
    this.setTimestep((milliseconds: number) => {
      for (const hero of this.heroes) {
        rules.walkInArena(hero, hero.input, milliseconds / 1000);
        assign(hero.shown, hero);
      }
      for (const { place, shown } of chasers) {
        rules.chase(place, this.heroes, milliseconds / 1000);
        assign(shown, place);
      }
    }, 1000 / rules.TICK_RATE);
  }

  override onJoin({ sessionId }: Client): void {
    const hero = { x: 0, z: 0, input: rules.NO_INPUT, shown: new Hero({ x: 0, z: 0, heading: 0 }) };
    this.heroes.push(hero);
    this.heroOf.set(sessionId, hero);
    this.state.heroes.set(sessionId, hero.shown);
  }
}

class Town extends Room<{ state: TownState; input: HeroInput }> {
  override maxClients = rules.CAPACITY.town;
  override state = new TownState();
  private readonly heroInputs = this.defineInput(HeroInput, { bufferMaxSize: 64 });
  private readonly walkers = addNpcs(this.state, rules.newWalkers());
  private readonly heroes: { client: Client; place: rules.Place; shown: Hero; inView: boolean[] }[] = [];

  override onCreate(): void {
    this.setFixedTimestep(({ dt, tick }) => {
      for (const { client, place, shown } of this.heroes) {
        for (const input of this.heroInputs.get(client.sessionId)) {
          rules.walkInTown(place, input, dt);
          assign(shown, place);
          shown.heading = input.aim;
        }
      }
      // The characters walk only as often as they are sent.
      if (tick % (rules.INPUT_RATE / rules.TICK_RATE) === 0) this.moveWalkers();
      if (tick % (rules.INPUT_RATE * rules.VIEW_SECONDS) === 0) this.updateViews();
    }, rules.INPUT_RATE);
  }

  override onJoin(client: Client): void {
    const place = rules.heroSpot(this.heroes.length);
    const shown = new Hero({ ...place, heading: 0 });
    this.heroes.push({ client, place, shown, inView: [] });
    this.state.heroes.set(client.sessionId, shown);
    client.view = new StateView();
    client.view.add(shown);
  }

  private moveWalkers(): void {
    for (const { place, shown } of this.walkers) {
      rules.stroll(place, 1 / rules.TICK_RATE);
      assign(shown, place);
    }
  }

  private updateViews(): void {
    const all = [...this.walkers, ...this.heroes];
    for (const { client, place, inView } of this.heroes) {
      for (let index = 0; index < all.length; index++) {
        const wasInView = inView[index] ?? false;
        inView[index] = rules.isInView(place, all[index].place, wasInView);
        if (inView[index] !== wasInView) client.view![wasInView ? "remove" : "add"](all[index].shown);
      }
    }
  }
}

class Table extends Room {
  override maxClients = rules.CAPACITY.table;
  private readonly game = new rules.Table<Client>();

  override onCreate(): void {
    this.onMessage("move", (client: Client, move: rules.Move) => {
      if (this.game.play(client, move)) this.broadcast("moved", move);
    });
  }

  override onJoin(client: Client): void {
    this.game.seats.push(client);
  }
}

export const listen: Listen = () => serveColyseus({ arena: Arena, town: Town, table: Table });
