const STYLE = "position:fixed;inset:0 0 auto;z-index:2147483647;width:100%";

let bar: HTMLProgressElement | undefined;

export function showProgress(received: number, total: number): void {
  if (bar === undefined) {
    bar = document.createElement("progress");
    bar.id = "tidewire-progress";
    bar.ariaLabel = "Updating the game";
    bar.style.cssText = STYLE;
    document.body.append(bar);
  }
  bar.max = total;
  bar.value = received;
}

export function hideProgress(): void {
  bar?.remove();
  bar = undefined;
}
