export function byId<Type extends Element = HTMLElement>(id: string): Type {
  return document.querySelector(`#${id}`)!;
}

/** Strings become text nodes, so nothing that a game says is ever read as markup. */
export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

export function button(label: string, onClick: () => void, className = ""): HTMLButtonElement {
  return Object.assign(make("button", className, label), { type: "button", onclick: onClick });
}

/** Changes only the nodes that differ, so that a click, the focus or a selection survives an update. */
export function updateChildren(parent: Node, children: Node[]): void {
  for (const [index, child] of children.entries()) {
    const old = parent.childNodes.item(index) as ChildNode | null;
    if (old === null) parent.appendChild(child);
    else if (!old.cloneNode().isEqualNode(child.cloneNode())) old.replaceWith(child);
    else {
      if (old instanceof HTMLElement) old.onclick = (child as HTMLElement).onclick;
      updateChildren(old, [...child.childNodes]);
    }
  }
  while (parent.childNodes.length > children.length) parent.lastChild!.remove();
}

export function isAtEnd({ scrollHeight, scrollTop, clientHeight }: Element): boolean {
  return scrollHeight - scrollTop - clientHeight < 8;
}

export function scrollToEnd(element: Element): void {
  element.scrollTop = element.scrollHeight;
}

export function keepLast(parent: Element, count: number): void {
  for (let extra = parent.children.length - count; extra > 0; extra--) parent.firstElementChild!.remove();
}
