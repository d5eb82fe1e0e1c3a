import { addBot } from "./bot.js";
import { addDevelopment } from "./development.js";
import { addPublishing } from "./publishing.js";
import { addServing } from "./serving.js";
import { addStore } from "./store.js";

addDevelopment();
addServing();
addBot();
addPublishing();
addStore();

export { program as commands } from "./program.js";
