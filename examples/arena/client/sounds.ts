// Each sound is one oscillator that slides from one pitch to another as it fades.

const SOUNDS = {
  shot: { type: "square", from: 900, to: 160, seconds: 0.09, volume: 0.025 },
  wound: { type: "triangle", from: 320, to: 110, seconds: 0.1, volume: 0.12 },
  blast: { type: "sawtooth", from: 130, to: 24, seconds: 0.5, volume: 0.14 },
  score: { type: "sine", from: 520, to: 1300, seconds: 0.3, volume: 0.12 },
  loss: { type: "sine", from: 420, to: 90, seconds: 0.45, volume: 0.14 },
} as const;

let audio: AudioContext | undefined;
// A browser lets a page make sound only after a click.
addEventListener("click", () => (audio ??= new AudioContext()));

export function playSound(name: keyof typeof SOUNDS): void {
  if (audio === undefined) return;
  const { type, from, to, seconds, volume } = SOUNDS[name];
  const [start, end] = [audio.currentTime, audio.currentTime + seconds];
  const [oscillator, fader] = [new OscillatorNode(audio, { type }), new GainNode(audio)];
  oscillator.frequency.setValueAtTime(from, start).exponentialRampToValueAtTime(to, end);
  fader.gain.setValueAtTime(volume, start).exponentialRampToValueAtTime(0.001, end);
  oscillator.connect(fader).connect(audio.destination);
  oscillator.start();
  oscillator.stop(end);
}
