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

export function button(label: string, onClick: () => void): HTMLButtonElement {
  return Object.assign(make("button", "", label), { onclick: onClick });
}

/** Changes only the children that differ, so that a click, the focus or a selection survives an update. */
export function updateChildren(parent: Element, children: Element[]): void {
  for (const [index, child] of children.entries()) {
    const old = parent.children.item(index);
    if (old === null) parent.append(child);
    else if (!old.cloneNode().isEqualNode(child.cloneNode())) old.replaceWith(child);
    else if (!old.isEqualNode(child)) old.replaceChildren(...child.childNodes);
  }
  while (parent.children.length > children.length) parent.lastElementChild!.remove();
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
