// The row of filters above a grid, and the API's parameters that they mean.
import {info} from './api.js';
import {button, el} from './dom.js';
import {amend} from './router.js';

const TYPING_PAUSE_MS = 150;
const COMPARISONS = [['', 'By shape'], ['size', 'By shape and size'], ['parts', 'As a part']];

export const isFiltered = ({name, kind, label, tag, where}) =>
  Boolean(name || kind || label || tag || where);

// Every word of `name` must be in an object's name. The user's own expression comes first, so that
// the place of a mistake in it stays nearly the same.
export function filterParameters({name = '', kind, label, tag, where, compare}) {
  const words = name.split(/\s+/).filter(Boolean).map(word =>
    `name like '%${word.replace(/[!%_]/g, '!$&').replaceAll("'", "''")}%' escape '!'`);
  const own = where && words.length ? `(${where})` : where;
  return {kind, label, tag, where: [own, ...words].filter(Boolean).join(' and '),
    'same-size': compare === 'size', parts: compare === 'parts'};
}

const menu = (key, choices, parameters, set) =>
  el('select', {name: key, 'aria-label': key, onchange: event => set({[key]: event.target.value})},
    choices.map(([value, text]) =>
      el('option', {value, selected: value === parameters[key]}, text)));

function kindMenu(parameters, set, asking) {
  const kinds = [['photo', 'Photos', info.photo_objects], ['mesh', 'Meshes', info.mesh_objects],
    ['vectors', 'Vectors', info.vector_objects]].filter(([, , count]) => count);
  if (kinds.length < 2 && !parameters.kind) return null;
  const choices = asking ? [['', 'Usual kind'], ...kinds, ['any', 'All kinds']]
    : [['', 'All kinds'], ...kinds];
  return menu('kind', choices, parameters, set);
}

// Keeps `parameters` and the URL in step with the controls, and calls `changed`. `asking` is the
// kind of the query, if the search keeps to that kind by default.
export function filterRow(parameters, changed, asking) {
  let timer, typing = false;
  const set = (changes, replace = false) => {
    if (!row.isConnected) return;
    typing = false;
    amend(changes, {replace});
    Object.assign(parameters, changes);
    changed();
  };
  const name = el('input', {
    type: 'search', name: 'name', value: parameters.name ?? '', placeholder: 'Name…',
    'aria-label': 'Name contains', autocapitalize: 'off', spellcheck: false,
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(() => {
        set({name: name.value}, typing); // One step of Back undoes the whole word.
        typing = true;
      }, TYPING_PAUSE_MS);
    },
  });
  const where = el('input', {
    name: 'where', value: parameters.where ?? '',
    placeholder: "Filter, as price < 20 and label = 'cup'",
    'aria-label': 'Filter', autocapitalize: 'off', spellcheck: false, enterKeyHint: 'search',
    title: 'Fields: name, label, tag, views, length, width, height, and the keys of the metadata',
    onchange: () => set({where: where.value.trim()}),
  });
  const pills = ['label', 'tag'].filter(key => parameters[key]).map(key =>
    button(`${key}: ${parameters[key]} ✕`, event => {
      event.target.remove();
      set({[key]: ''});
    }, '.pill'));
  const row = el('div.filters', {role: 'search'},
    asking === 'mesh' && menu('compare', COMPARISONS, parameters, set),
    name, kindMenu(parameters, set, asking), where, pills);
  return row;
}
