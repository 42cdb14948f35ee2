// Builds elements. Users' text only ever becomes text nodes and properties, never markup.

// Controls, and the marks that reorder text, are spelled out so that no name can pose as another.
const HIDDEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
const printable = text =>
  text.replace(HIDDEN, mark => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);

// Replaces the children. Lists are flattened, and what is false or empty is left out.
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean)
    .map(child => typeof child === 'string' ? printable(child) : child));
  return node;
}

// As el('a.card.marked', {href}, 'text'). The properties may be left out.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(properties)) {
    if (key === 'role' || key.startsWith('aria-')) node.setAttribute(key, value);
    else node[key] = value;
  }
  return fill(node, children);
}

export const button = (text, onclick, style = '') =>
  el(`button${style}`, {type: 'button', onclick}, text);

export const field = (title, input, hint) =>
  el('label.field', el('span', title), input, hint && el('small', hint));

export const facts = pairs => el('dl', pairs.filter(([, value]) => value)
  .map(([term, value]) => el('div', el('dt', term), el('dd', value))));

export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

// What a part of the page shows when it has nothing else: what happened, and what to do.
export const notice = (title, advice, ...actions) =>
  el('div.notice', el('h3', title), advice && el('p', advice),
    actions.some(Boolean) && el('div.actions', actions));

export function failure(error, retry) {
  const inFilter = error.message.startsWith('where: ');
  const message = error.message.replace(/^where: /, '')
    .replace(/^[a-z](?=[a-z]* )/, letter => letter.toUpperCase());
  const passing = !error.status || error.status >= 500;
  const title = error.title ?? (inFilter ? 'The filter has a mistake' : 'That did not work');
  const node = notice(title, message, passing && retry && button('Try again', retry), error.action);
  node.classList.add('error');
  node.setAttribute('role', 'alert');
  return node;
}

const loads = new WeakMap();

// Fills `node` with what `make(signal)` gives, or with its error. Until then what the node has
// stays, dimmed. A later load of the same node cancels this one, and so does `viewSignal`.
export async function load(node, viewSignal, activity, make) {
  loads.get(node)?.abort();
  const own = new AbortController();
  loads.set(node, own);
  viewSignal.addEventListener('abort', () => own.abort(), {signal: own.signal});
  node.setAttribute('aria-busy', true);
  if (!node.hasChildNodes() || node.querySelector('.notice')) {
    fill(node, el('p.waiting', {role: 'status'}, activity));
  }
  const content = await make(own.signal)
    .catch(error => failure(error, () => load(node, viewSignal, activity, make)));
  if (own.signal.aborted) return;
  fill(node, content).removeAttribute('aria-busy');
}

// A node that calls `more` once, when scrolling comes near it.
export function whenNear(signal, more) {
  const node = el('div.more');
  const observer = new IntersectionObserver(entries => {
    if (!entries.some(entry => entry.isIntersecting)) return;
    observer.disconnect();
    more(node);
  }, {rootMargin: '600px'});
  observer.observe(node);
  signal.addEventListener('abort', () => observer.disconnect());
  return node;
}

// Calls move(x, y), with shares of the node's size, while a pointer is dragged from the node.
export function onDrag(node, {start, move, end}) {
  const place = event => {
    const box = node.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  };
  let dragging = null;
  node.onpointerdown = event => {
    if (event.button || dragging !== null || start(...place(event), event) === false) return;
    dragging = event.pointerId;
    node.setPointerCapture(dragging);
  };
  node.onpointermove = event => {
    if (event.pointerId === dragging) move(...place(event));
  };
  node.onpointerup = node.onpointercancel = event => {
    if (event.pointerId !== dragging) return;
    dragging = null;
    end();
  };
}

export const ARROWS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};

export const clamp = (value, least = 0, most = 1) => Math.min(Math.max(value, least), most);

let toastTimer;

export function toast(text) {
  const node = document.getElementById('toast');
  fill(node, text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(node), 5000);
}
