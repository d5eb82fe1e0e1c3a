/** Runs an action at a steady rate, from a random phase. `setInterval` would fall behind by each call's lateness. */
export function repeat(seconds: number, action: () => void): void {
  const period = seconds * 1000;
  let due = performance.now() + Math.random() * period;
  const wait = (): void => void setTimeout(run, Math.ceil(due - performance.now()));
  function run(): void {
    action();
    due = Math.max(due + period, performance.now() - period);
    wait();
  }
  wait();
}
