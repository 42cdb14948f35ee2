// The dialogs that change or remove an object.
import {idOf, json} from './api.js';
import {thumbnail} from './cards.js';
import {button, counted, el, field, fill, toast} from './dom.js';
import {forgetViews, go, link, reload} from './router.js';
import {inLines} from './spelling.js';

export const splitTags = text => text.split(',').map(tag => tag.trim()).filter(Boolean);

export async function change(object, options) {
  const answer = await json(`/api/objects/${idOf(object)}`, options);
  forgetViews();
  return answer;
}

// Leaves the current view, which no longer holds, without keeping it for Back.
function moveOn(step) {
  step();
  forgetViews();
}

// Stays open, with the message, if `submit` fails. If it `destroys`, Enter cancels.
function dialog(title, content, action, submit, destroys = false) {
  const problem = el('p.problem', {role: 'alert'});
  const confirm = el(destroys ? 'button.primary.danger' : 'button.primary', action);
  const cancel = button('Cancel', () => node.close());
  const node = el('dialog.panel', {'aria-label': title, onclose: () => node.remove()},
    el('form', {async onsubmit(event) {
      event.preventDefault();
      confirm.disabled = true;
      try {
        await submit();
        node.close();
      } catch (error) {
        fill(problem, error.message);
      }
      confirm.disabled = false;
    }}, el('h2', title), content, problem, el('div.actions', cancel, confirm)));
  document.body.append(node);
  node.showModal();
  if (destroys) cancel.focus();
}

function checkedJson(text) {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`The metadata must be JSON, as {"price": 12}. ${error.message}`);
  }
  return text;
}

// Sends only the fields that were edited, so the others keep their exact bytes.
export function editDialog(object) {
  const fields = [
    ['name', el('input', {value: object.name, required: true}), JSON.stringify],
    ['label', el('input', {value: object.label ?? ''}), text => JSON.stringify(text.trim())],
    ['tags', el('input', {value: object.tags.join(', ')}), text => JSON.stringify(splitTags(text))],
    ['metadata', el('textarea', {value: object.metadataText && inLines(object.metadataText),
      rows: 6, spellcheck: false}), text => text.trim() ? checkedJson(text) : 'null'],
  ].map(([key, input, encode]) =>
    ({key, input: Object.assign(input, {name: key}), before: input.value, encode}));
  const [name, label, tags, metadata] = fields.map(({input}) => input);
  dialog('Edit the object', [field('Name', name), field('Label', label),
    field('Tags', tags, 'With commas between them.'),
    field('Metadata', metadata, 'JSON, as {"price": 12}.')],
  'Save', async () => {
    const members = fields.filter(({input, before}) => input.value !== before)
      .map(({key, input, encode}) => `"${key}": ${encode(input.value)}`);
    const saved = await change(object, {method: 'PATCH', body: `{${members.join(', ')}}`});
    moveOn(() => go(link('object', idOf(saved)), {replace: true}));
    toast('Saved.');
  });
}

const doomed = (object, view, text) => el('div.doomed', thumbnail(object, view),
  el('p', text, ' This cannot be undone. No file outside the database is touched.'));

export function removeDialog(object, removed) {
  dialog('Remove this object?',
    doomed(object, null, [el('b', object.name), ' leaves the database.']),
    'Remove', async () => {
      await change(object, {method: 'DELETE'});
      moveOn(removed);
      toast(`Removed ${object.name}.`);
    }, true);
}

export function removeViewDialog(object, view) {
  dialog('Remove this view?',
    doomed(object, view, [el('b', object.view_names[view]), ` leaves ${object.name}.`]),
    'Remove', async () => {
      // Views go by number, so another user's change could make it another view.
      const now = await json(`/api/objects/${idOf(object)}`);
      if (JSON.stringify(now.view_names) !== JSON.stringify(object.view_names)) {
        throw new Error('The object has changed meanwhile. Reload the page.');
      }
      await change(object, {method: 'DELETE', parameters: {view}});
      moveOn(() => go(link('object', idOf(object)), {replace: true}));
      toast('Removed the view.');
    }, true);
}

export async function addPhotos(object, files) {
  const problems = [];
  let {views} = object;
  for (const file of files) {
    toast(`Adding ${file.name}…`);
    await change(object, {method: 'PUT', body: file, parameters: {append: true, file: file.name}})
      .then(answer => ({views} = answer), error => problems.push(error.message));
  }
  moveOn(reload);
  toast([`Added ${counted(views - object.views, 'new view')}.`, ...problems].join(' '));
}
