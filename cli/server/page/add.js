// Adding files, each as an object or all as views of one. A file that fails holds up no other.
import {info} from './api.js';
import {objectLink} from './cards.js';
import {button, counted, el, field, fill, notice} from './dom.js';
import {change, splitTags} from './edit.js';
import {setTitle} from './router.js';
import {camera, chooser, isPicture, keptFile} from './uploads.js';

const OUTCOMES = {added: 'Added', appended: 'Added', unchanged: 'Already there',
  updated: 'Updated'};

function fileRow(file, signal, drop) {
  const name = el('input', {value: file.name, required: true,
    'aria-label': `Name for ${file.name}`});
  const placeholder = el('span.picture.missing', file.name.split('.').pop().slice(0, 5));
  const picture = isPicture(file) && el('img.picture', {loading: 'lazy', alt: '',
    src: URL.createObjectURL(file), onerror: () => picture.replaceWith(placeholder)});
  if (picture) signal.addEventListener('abort', () => URL.revokeObjectURL(picture.src));
  const state = el('small', file.name), skip = button('✕', () => drop(row));
  skip.setAttribute('aria-label', `Leave out ${file.name}`);
  const row = {file, name, state, skip,
    node: el('li', picture || placeholder, el('div', name, state), skip)};
  return row;
}

// Returns whether the file is now stored.
async function store(row, name, parameters) {
  row.state.className = '';
  fill(row.state, 'Adding…');
  try {
    const stored = await change({name},
      {method: 'PUT', body: row.file, parameters: {...parameters, file: row.file.name}});
    fill(row.state, `${OUTCOMES[stored.change]}: `,
      el('a', {href: objectLink(stored)}, stored.name),
      stored.same_as && `, with the same content as ${stored.same_as}`);
    row.name.remove();
    row.skip.remove();
    return true;
  } catch (error) {
    row.state.className = 'problem';
    fill(row.state, error.status === 409 && !parameters.append
      ? `${error.message}. Choose another name.` : error.message);
    return false;
  }
}

export function addView({parameters, signal}) {
  setTitle('Add objects');
  if (!info.server.write) {
    return notice('This server is read-only',
      'Start “pivotdb serve” with --write to add objects here.');
  }
  let waiting = [], begun; // `begun` is the object that the photos have started
  const list = el('ul.files'), submit = el('button.primary');
  const label = el('input', {name: 'label'}), tags = el('input', {name: 'tags'});
  const together = el('input', {type: 'checkbox', name: 'together', onchange: update});
  const choice = el('label.check', together, 'These are photos of one object');
  const settings = el('div.panel', choice, field('Label', label, 'Optional, as “mug”.'),
    field('Tags', tags, 'Optional, with commas between them.'), submit);

  function update() {
    choice.hidden = !waiting.every(({file}) => isPicture(file)) ||
      waiting.length < 2 && !together.checked;
    if (choice.hidden) together.checked = false;
    waiting.forEach(({name}, place) => {
      name.hidden = name.disabled = together.checked && place > 0;
    });
    fill(submit, `Add ${counted(together.checked ? 1 : waiting.length, 'object')}`);
    settings.hidden = !waiting.length;
    list.hidden = !list.children.length;
  }
  function drop(row) {
    waiting = waiting.filter(other => other !== row);
    row.node.remove();
    update();
  }
  function take(files) {
    const rows = files.map(file => fileRow(file, signal, drop));
    waiting.push(...rows);
    list.append(...rows.map(row => row.node));
    update();
  }
  async function addAll(event) {
    event.preventDefault();
    submit.disabled = true;
    const asOne = together.checked, shared = waiting[0].name.value;
    for (const row of [...waiting]) {
      if (!waiting.includes(row)) continue;
      const name = asOne ? shared : row.name.value;
      const stored = await store(row, name,
        {label: label.value.trim(), tag: splitTags(tags.value), append: asOne && begun === name});
      if (stored) waiting = waiting.filter(other => other !== row);
      if (asOne && stored) begun = name;
      if (asOne && begun !== name) break; // Nothing joins an object that is somebody else's.
    }
    if (asOne && waiting.length) waiting[0].name.value = shared;
    if (!waiting.length) together.checked = false;
    submit.disabled = false;
    update();
  }

  take([keptFile(parameters.upload)].filter(Boolean));
  return [
    el('section.drop', {takeFiles: take},
      el('div', el('h1', 'Add objects'), el('p.note',
        el('span.mouse', 'Drop photos or meshes here. '),
        'For whole folders, use “pivotdb sync”.')),
      el('div.actions', camera(take), chooser('Choose files', take, {multiple: true}, '.primary'))),
    el('form.split.adding', {onsubmit: addAll}, list, settings)];
}
