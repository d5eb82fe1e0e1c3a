import { callback, defineHost, fn } from "tidewire/host";

export default defineHost({
  expose: {
    View: {
      Show: fn(["integer"], (n) => void (document.title = String(n))),
      OnKey: fn([callback(["integer"])], (listener) => addEventListener("keydown", () => listener(1))),
    },
  },
});
