// One object: its views and pivots, what is known of it, and the ways on from it.
import {call, info} from './api.js';
import {breakable, sizeText, thumbnail} from './cards.js';
import {button, counted, el, facts, fill, load, whenNear} from './dom.js';
import {addPhotos, editDialog, removeDialog, removeViewDialog} from './edit.js';
import {amend, go, link, setTitle} from './router.js';
import {forPeople, membersOf} from './spelling.js';
import {turntable} from './turntable.js';
import {chooser} from './uploads.js';

const VIEWS_AT_ONCE = 120;

const filterChip = (key, value) => el('a.chip', {href: link('', '', {[key]: value})}, value);

function details(object) {
  const {mesh, label, tags, metadataText} = object;
  const members = metadataText && membersOf(metadataText);
  return [
    el('section.panel', facts([
      ['Label', label && filterChip('label', label)],
      ['Tags', tags.length > 0 && tags.map(tag => filterChip('tag', tag))],
      ['Kind', object.kind],
      ['Views', `${object.views}, with ${counted(object.pivots.length, 'pivot')}`],
      ['Size', sizeText(object.dimensions)],
      ['Triangles', mesh?.triangles.toLocaleString('en')],
      ['File', mesh?.file && breakable(mesh.file)],
    ]), object.source && el('div.source', facts([['Source', breakable(object.source)]]))),
    metadataText && el('section.panel.metadata', el('h2', 'Metadata'), members
      ? facts([...members].map(([key, value]) => [key, forPeople(value) || '""']))
      : el('pre', forPeople(metadataText)))];
}

// Buttons for the views from `first` on.
function viewButtons(object, first, grid, select, signal) {
  const names = object.view_names.slice(first, first + VIEWS_AT_ONCE);
  grid.append(...names.map((name, offset) => {
    const view = first + offset;
    const pivot = object.pivots.includes(view) && object.views > object.pivots.length;
    return el('button.card', {type: 'button', title: name, onclick: () => select(view),
      'aria-label': `View ${view}, ${name}`},
    thumbnail(object, view, 160), pivot && el('span.badge', 'pivot'));
  }));
  const next = first + names.length;
  return next < object.views &&
    whenNear(signal, node => fill(node, viewButtons(object, next, grid, select, signal)));
}

function objectPage(object, id, parameters, signal) {
  const stage = el('div.panel.stage'), grid = el('div.cards.views');
  const isMesh = object.kind === 'mesh', writable = info.server.write;
  let model;
  function show(view) {
    [...grid.children].forEach((node, place) => node.classList.toggle('marked', place === view));
    if (view === null) {
      fill(stage, model ??= turntable(object, id, signal));
      return;
    }
    fill(stage, thumbnail(object, view, 1280), el('p.note', object.view_names[view]),
      el('div.actions', isMesh && info.keeps_sources && button('Turn the mesh', () => select(null)),
        object.views > 1 &&
          el('a.button', {href: link('similar', id, {view})}, 'Search with this view'),
        writable && !isMesh && object.views > 1 &&
          button('Remove this view', () => removeViewDialog(object, view), '.danger')));
  }
  function select(view) {
    amend({view}, {replace: true});
    show(view);
    stage.scrollIntoView({block: 'nearest'});
  }
  const hasGrid = object.views > 1 && object.kind !== 'vectors' && info.keeps_sources;
  const more = hasGrid && viewButtons(object, 0, grid, select, signal);
  const asked = Number(parameters.view);
  show(object.view_names[asked] !== undefined ? asked : isMesh && info.keeps_sources ? null : 0);
  return [
    el('div.heading', el('h1', breakable(object.name)), el('div.actions',
      el('a.button.primary', {href: link('similar', id)}, 'Find similar'),
      writable && [
        button('Edit', () => editDialog(object)),
        object.kind === 'photo' &&
          chooser('Add photos', files => addPhotos(object, files),
            {multiple: true, accept: 'image/*'}),
        button('Remove', () => removeDialog(object, () => go(link(''), {replace: true})),
          '.danger')])),
    el('div.split.even', stage, el('div.stack', details(object), hasGrid && el('section',
      el('h2', 'Views', object.views > object.pivots.length &&
        el('span', 'pivots are the few that stand for all')), grid, more)))];
}

export function objectView({id, parameters, signal}) {
  const page = el('div.stack');
  setTitle('Object');
  load(page, signal, 'Loading…', async own => {
    const response = await call(`/api/objects/${id}`, {signal: own}).catch(error => {
      throw Object.assign(error, error.status === 404 && {
        title: 'This object may have been renamed or removed',
        action: el('a.button', {href: link('')}, 'Show the collection')});
    });
    const text = await response.text(), object = JSON.parse(text);
    object.metadataText = object.metadata === null ? '' : membersOf(text).get('metadata');
    setTitle(object.name);
    return objectPage(object, id, parameters, own);
  });
  return page;
}
