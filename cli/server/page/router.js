// Maps the part of the URL after '#' to a view, as #/object/ID?view=2.
//
// A view is a function of {id, parameters, signal} that returns its nodes at once and fills them
// in later. Views that the user has left are kept, so that Back returns to the same place.
import {withParameters} from './api.js';
import {fill} from './dom.js';

const KEPT_VIEWS = 12;
const main = document.querySelector('main');
const kept = new Map();
let views, current;

const newKey = () => Math.random();

export const link = (view, id, parameters) =>
  withParameters(`#/${view}${id ? `/${id}` : ''}`, parameters);

export function go(target, {replace = false} = {}) {
  history[replace ? 'replaceState' : 'pushState']({key: newKey()}, '', target);
  show();
}

// Shows the current view anew.
export const reload = () => go(location.hash || '#/', {replace: true});

function parse() {
  const [, name = '', id = '', query] = location.hash.match(/^#\/?([^/?]*)\/?([^?]*)\??(.*)/) ?? [];
  return {name, id, parameters: Object.fromEntries(new URLSearchParams(query))};
}

// Puts parameters into the URL, for a change that the view shows by itself.
export function amend(changes, {replace = false} = {}) {
  const {name, id, parameters} = parse();
  if (!replace) current.key = newKey();
  history[replace ? 'replaceState' : 'pushState']({key: current.key}, '',
    link(name, id, {...parameters, ...changes}));
}

export function setTitle(title) {
  document.title = `${title} · pivotdb`;
}

// After a change to the database, no kept view can be trusted.
export function forgetViews() {
  kept.forEach(view => view.controller.abort());
  kept.clear();
}

function leave() {
  if (main.querySelector('[aria-busy]')) {
    current.controller.abort();
    return;
  }
  kept.set(current.key, {...current, nodes: [...main.childNodes], title: document.title,
    scroll: scrollY, focus: document.activeElement});
  for (const [key, view] of kept) {
    if (kept.size <= KEPT_VIEWS) break;
    view.controller.abort();
    kept.delete(key);
  }
}

function show() {
  if (current) leave();
  if (!history.state) history.replaceState({key: newKey()}, '');
  const {name, id, parameters} = parse();
  const {key} = history.state, earlier = kept.get(key);
  kept.delete(key);
  document.querySelector('dialog')?.close();
  for (const tab of document.querySelectorAll('nav a')) {
    tab.setAttribute('aria-current', tab.dataset.view === name && 'page');
  }
  current = {key, controller: earlier?.controller ?? new AbortController()};
  const view = views[Object.hasOwn(views, name) ? name : ''];
  fill(main, earlier?.nodes ?? view({id, parameters, signal: current.controller.signal}));
  if (earlier) document.title = earlier.title;
  (earlier?.focus ?? main).focus({preventScroll: true});
  scrollTo(0, earlier?.scroll ?? 0);
}

export function startRouter(table) {
  views = table;
  history.scrollRestoration = 'manual';
  addEventListener('popstate', show);
  addEventListener('click', event => {
    if (event.target.closest('a')?.href !== location.href || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    reload();
  });
  show();
}
